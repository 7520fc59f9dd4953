"""Rewrites the list of public names in Python's standard library, from this interpreter.

python -m benchmarks.list_standard_library
"""

from __future__ import annotations

import importlib
import inspect
import re
import sys
import textwrap
import warnings
from contextlib import suppress

from grounding_core.text.lexicon import DATA_FOLDER

# Importing these opens a window or prints, or their many names are rarely spoken of.
LEFT_OUT = re.compile(
    r"_|antigravity|this|idlelib|tkinter|turtle|curses|distutils|lib2to3|pydoc|mailbox|optparse"
    r"|(?:imap|nntp|pop|telnet|xdr)lib|smtpd|aifc|sunau|ossaudiodev|asyncore|asynchat|pdb|bdb"
)
SUBMODULES = """
collections.abc concurrent.futures email.message email.utils html.parser http.client http.cookiejar
http.cookies http.server importlib.abc importlib.machinery importlib.metadata importlib.resources
importlib.util logging.config logging.handlers multiprocessing.pool multiprocessing.shared_memory
os.path unittest.mock urllib.error urllib.parse urllib.request xml.etree.ElementTree
"""
SYSTEM_MODULES = ("fcntl", "mmap", "os", "resource", "signal", "socket", "ssl", "stat")
TYPE_NAME = re.compile(r"[A-Z]+[a-z]+(?:[A-Z][a-z]*)+|[A-Z]{2,}[a-z]{3,}")


def public_names(owner: object) -> list[str]:
    names = getattr(owner, "__all__", None) if inspect.ismodule(owner) else None
    return [name for name in names or dir(owner) if len(name) > 3 and not name.startswith("_")]


def main() -> None:
    warnings.simplefilter("ignore", DeprecationWarning)
    distinct, others = set(), {"cache_info", "cache_clear"}  # set on what `lru_cache` returns
    for module_name in [*sys.stdlib_module_names, *SUBMODULES.split()]:
        with suppress(ImportError):
            module = None if LEFT_OUT.match(module_name) else importlib.import_module(module_name)
            for name in public_names(module):
                is_class = inspect.isclass(member := getattr(module, name, None))
                is_constant = module_name in SYSTEM_MODULES and name.isupper() and "_" in name
                is_type = is_class and TYPE_NAME.fullmatch(name)
                (distinct if is_type or is_constant else others).add(name)
                others.update(public_names(member) if is_class else ())
    others = {name for name in others - distinct if not name.isupper()}
    lists = (
        f'{group} = """\n{textwrap.fill(" ".join(sorted(names)), 100)}\n"""\n'
        for group, names in (("types_and_constants", distinct), ("others", others))
    )
    heading = "# Written by benchmarks/list_standard_library.py.\n"
    (DATA_FOLDER / "builtins/python.toml").write_text(heading + "\n".join(lists), "utf-8")


if __name__ == "__main__":
    main()
