import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError
from datetime import date
from enum import Enum
from pathlib import Path
from typing import ClassVar

import pytest
from pydantic import BaseModel

from grounding_core import Check, Checker, Claim, Phase, Role, Source, Span, Status, ToolCall, check
from tests.helpers import flags

SOURCE = "Returns start at https://shop.test/returns."
INVENTED = "https://shop.test/refunds"
ANSWER = f"Returns start at {INVENTED}."


class PromiseCheck(Check):
    name = "promise"
    codes: ClassVar = {"promise_made": "The answer guarantees something."}

    def find(self, answer):
        return [Span(*match.span()) for match in re.finditer("guaranteed", answer.folded)]

    def judge(self, found, context):
        for span in found:
            yield self.claim(context, span, Status.FABRICATED, "promise_made", "No guarantees.")


class BrokenCheck(PromiseCheck):
    name = "broken"

    def find(self, answer):
        raise KeyError("oops")


@pytest.mark.parametrize(
    ("answer", "sources", "reason", "passed"),
    [
        ("", [SOURCE], "nothing_to_check", True),
        (" \n", None, "nothing_to_check", True),
        ([{"type": "tool_use", "name": "search"}], [SOURCE], "nothing_to_check", True),
        (None, [SOURCE], "incomplete_answer", False),
        (ANSWER, None, "no_evidence_captured", False),
        (ANSWER, [Source(text="", readable=False)], "unreadable_evidence", False),
    ],
)
def test_what_cannot_be_checked_says_why(answer, sources, reason, passed):
    report = check(answer, sources)

    assert (report.verdict, report.reason, report.passed) == ("unchecked", reason, passed)


@pytest.mark.parametrize("setting", ["max_answer_chars", "max_evidence_chars", "max_claims"])
def test_past_a_limit_the_setting_is_named_and_nothing_is_cut(setting):
    report = Checker(**{setting: 0}).check(ANSWER, [SOURCE])

    assert (report.reason, report.passed) == ("too_large", False)
    assert setting in report.detail
    assert (report.answer, report.sources[0].text) == (ANSWER, SOURCE)


def test_a_record_that_contains_itself_is_refused():
    record = {}
    record["self"] = record

    assert check(ANSWER, [record]).reason == "too_large"


def test_empty_retrieval_supports_nothing():
    assert check(ANSWER, []).verdict == "ungrounded"


@pytest.mark.parametrize(
    "sources",
    [INVENTED, iter([INVENTED]), {"link": INVENTED, date.min: date.max}, [[{"link": INVENTED}]]],
)
def test_forms_of_sources(sources):
    assert flags(ANSWER, sources, only="url") == []


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ((b"text", []), "decode"),
        ((ANSWER, [42]), "source 1 is a int"),
        ((ANSWER, [], ["why?"]), "pass its text"),
        ((ANSWER, [], None, [{"role": "user"}]), "as strings"),
        ((ANSWER, [], None, (), Path()), r"Workspace\(path\)"),
    ],
)
def test_a_wrong_argument_names_the_fix(arguments, fix):
    with pytest.raises(TypeError, match=fix):
        check(*arguments)


def test_only_text_blocks_are_the_answer():
    blocks = [{"type": "thinking", "thinking": ANSWER}, {"type": "text", "text": SOURCE}]

    report = check(blocks, [SOURCE])

    assert (report.answer, report.verdict) == (SOURCE, "grounded")


def test_parsed_values_are_checked_but_not_the_schemas_choices():
    class Tone(Enum):
        CALM = "calm"

    class Reply(BaseModel):
        help_links: list[str]
        tone: Tone = Tone.CALM
        confidence: float = 0.93
        urgent: bool = False

    report = check(Reply(help_links=[INVENTED]), [SOURCE])

    assert report.answer == f"Help links: {INVENTED}\nTone (choice): calm\nUrgent: false"
    assert [claim.text for claim in report.blocking] == [INVENTED]


@pytest.mark.parametrize(
    ("answer", "extra", "code"),
    [
        (f"It is probably at {INVENTED}.", [], "guess"),
        (f"It is at {INVENTED} [unverified].", [], "marked_unverified"),
        (f"Suppose it is at {INVENTED}.", [], "example"),
        (ANSWER, [Source(text=ANSWER, role=Role.EARLIER_ANSWER)], "from_earlier_answer"),
        (ANSWER, [Source(text="", readable=False)], "evidence_unreadable"),
    ],
)
def test_doubt_softens_a_flag(answer, extra, code):
    assert flags(answer, [SOURCE, *extra], only="url") == [(INVENTED, "unverified", code)]


def test_a_claim_marked_unverified_never_blocks():
    strict = Checker(block_on="unverified")

    assert strict.check(f"It is at {INVENTED} [unverified].", [SOURCE]).passed
    assert not strict.check(f"It is probably at {INVENTED}.", [SOURCE]).passed


@pytest.mark.parametrize("succeeded", [True, False])
def test_arguments_echoed_in_an_error_are_no_evidence(succeeded):
    call = ToolCall(name="fetch", arguments={"url": INVENTED}, succeeded=succeeded)
    result = Source(text=f"Response from {INVENTED}", role=Role.TOOL_RESULT, tool_call=call)

    assert Checker(only="url").check(ANSWER, [result]).passed is succeeded


@pytest.mark.parametrize("entry", [INVENTED.upper(), re.compile(r"https://shop\.test/\w+")])
def test_allow_list(entry):
    report = Checker(only="url", allow=[entry]).check(ANSWER, [SOURCE])

    assert [(claim.status, claim.code) for claim in report.claims] == [("supported", "allowed")]


def test_a_check_that_is_off_is_listed_as_skipped():
    report = Checker(disable="url").check(ANSWER, [SOURCE])

    assert "url" not in {claim.kind for claim in report.claims}
    assert [(skipped.check, skipped.reason) for skipped in report.skipped] == [
        ("url", "switched off")
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"disable": ["urls"]}, "try: url"),
        ({"block_on": ["url_notfound"]}, "url_not_found"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"extra_checks": [PromiseCheck]}, "an instance"),
    ],
)
def test_a_wrong_setting_names_the_fix(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Checker(**settings)


def test_a_users_check_runs_and_its_code_can_block():
    checker = Checker(extra_checks=[PromiseCheck()], block_on=["promise_made"])

    report = checker.check(f"Guaranteed: {INVENTED}", [SOURCE])

    assert [(claim.kind, claim.text) for claim in report.blocking] == [("promise", "Guaranteed")]


def test_a_later_phase_is_handed_the_earlier_claims():
    seen = []

    class Late(PromiseCheck):
        phase = Phase.SUPPORT

        def judge(self, found, context):
            seen.extend(claim.text for claim in context.claims)
            return []

    Checker(only="url", extra_checks=[Late()]).check(f"Guaranteed: {INVENTED}", [SOURCE])

    assert seen == [INVENTED]


def test_a_check_that_raises_is_never_a_pass_and_the_rest_still_run():
    report = Checker(extra_checks=[BrokenCheck()]).check(SOURCE, [SOURCE])

    assert (report.verdict, report.reason, report.passed) == ("unchecked", "error", False)
    assert "broken check raised KeyError" in report.detail
    assert "url" in {claim.kind for claim in report.claims}


def test_a_claim_with_wrong_offsets_is_an_error():
    class Misplaced(PromiseCheck):
        def judge(self, found, context):
            yield Claim(
                kind="x", text="no", start=0, end=2, status="supported", code="", message=""
            )

    assert Checker(extra_checks=[Misplaced()]).check("guaranteed", []).reason == "error"


def test_a_checker_is_immutable_picklable_and_thread_safe():
    checker = pickle.loads(pickle.dumps(Checker(extra_checks=[PromiseCheck()], allow={"x"})))
    sources = [[f"Seat {n} costs ${n % 7 + 20}."] for n in range(100)]

    def run(given):
        return checker.check("A seat costs $21, guaranteed.", given)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, sources)) == list(map(run, sources))
    with pytest.raises(FrozenInstanceError):
        checker.allow = ()


def test_blocking_on_unverified_blocks_graver_flags_too():
    assert not Checker(block_on=["unverified"]).check("The fee is $15.", ["The fee is $18."]).passed
    with pytest.raises(ValueError, match='block on "unverified"'):
        Checker(block_on=["contested"])


def test_feedback_sent_back_by_hand_is_no_evidence():
    answer, sources = "The fee is $999.", ["Parcels ship daily."]
    feedback = Checker().check(answer, sources).feedback()

    assert not Checker().check(answer, sources, feedback, [feedback]).passed
