"""Characters with a plainer form: ligatures, full-width digits, and joints between scripts."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from grounding_core.text.edits import Edit
from grounding_core.text.lexicon import lexicon

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_INVISIBLE = "\u00ad\u200b\u2060\ufeff"
_UNUSUAL = re.compile(
    rf"[ﬀ-ﬆ０-９Ａ-Ｚａ-ｚ％＄＠￥{_INVISIBLE}，．：／－](?:(?<![，．：／－])|(?<=\d.)(?=\d))"
)
_CJK_DATE = re.compile(
    r"(?<!\d)(?:(\d{4}) ?[年년] ?)?(1[0-2]|0?[1-9]) ?[月월](?: ?(\d\d?) ?[日号일])?"
)
# Compiled on first use: classes this wide would slow the import.
_ANY_CJK = f"[{_CJK}]"
_JOINT = rf"(?<=[{_CJK}])(?=[A-Za-z0-9])|(?<=[A-Za-z])(?=[{_CJK}])"


def character_edits(text: str) -> Iterator[Edit]:
    """Plain characters, and a space wherever Latin text touches Chinese, Japanese or Korean."""
    if text.isascii():
        return
    for found in _UNUSUAL.finditer(text):
        plain = "" if found[0] in _INVISIBLE else unicodedata.normalize("NFKC", found[0])
        yield (*found.span(), plain)
    if re.search(_ANY_CJK, text):
        yield from ((*date.span(), _spelled(date)) for date in _CJK_DATE.finditer(text))
        yield from ((*joint.span(), " ") for joint in re.finditer(_JOINT, text))


def _spelled(date: re.Match[str]) -> str:
    """2024年4月1日 in the form that the checks read: 1 April 2024."""
    month = lexicon("calendar")["months"].split()[int(date[2]) - 1].partition("|")[0]
    return f" {' '.join(filter(None, (date[3], month.capitalize(), date[1])))} "
