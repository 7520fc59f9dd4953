"""False blocks and caught faults in blocks of code and SQL that people wrote.

    python -m benchmarks.written_code WORKSPACES_FOLDER

The folder holds the unpacked sdists of flask 3.1.1, requests 2.32.4, pytest 8.4.1 and sqlglot
30.41.0. The Python is the first three's tests, against their `src`. The SQL is sqlglot's copy of
the TPC-H and TPC-DS queries, against their schemas.
"""

from __future__ import annotations

import argparse
import ast
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.code import CODE_CHECKS, WORDS, Case, flags_on_fault, invent, show
from benchmarks.scoring import blocked, flagged, percent, print_table
from grounding_core import Checker, Role, Source, Workspace

Sample = tuple[Case, dict[str, list[re.Match[str]]]]
"""An honest answer, and for each kind of fault the places where it can be planted."""


def python_samples(folder: Path) -> Iterator[Sample]:
    for root in sorted(
        path for name in ("flask", "requests", "pytest") for path in folder.glob(f"{name}-*/")
    ):
        workspace = Workspace(root / "src")
        source = "\n".join(path.read_text("utf-8") for path in sorted(workspace.root.rglob("*.py")))
        classes = set(re.findall(r"^class (\w+)", source, re.MULTILINE))
        functions = set(re.findall(r"def (\w+)", source))
        for file in sorted(root.glob("test*/test_*.py")):
            tree = ast.parse(file.read_text("utf-8"))
            for test in ast.walk(tree):
                if isinstance(test, ast.FunctionDef) and test.name.startswith("test_"):
                    code = ast.unparse(test)
                    if '"""' not in code and "\\n" not in code:  # no programs within strings
                        case = Case(test.name, f"```python\n{code}\n```", [], "", workspace)
                        yield case, python_places(case.answer, classes, functions)


def python_places(
    code: str, classes: set[str], functions: set[str]
) -> dict[str, list[re.Match[str]]]:
    bound = re.findall(r"(\w+)(?: = (?:\w+\.)?|: )([A-Z]\w+)[(,)]", code)
    objects = {variable for variable, made_by in bound if made_by in classes}
    methods = re.finditer(r"(?<![\w.])(\w+)\.(?P<name>\w+)\(", code)
    keywords = re.finditer(r"(\w+)\((?:[^()]*, )?(?P<name>\w+)=(?!=)", code)
    return {
        "invented method": [m for m in methods if m[1] in objects and m["name"] in functions],
        "invented keyword": [m for m in keywords if m[1] in classes | functions],
    }


def sql_samples(folder: Path) -> Iterator[Sample]:
    [tests] = folder.glob("sqlglot-*/tests")
    helpers = (tests / "helpers.py").read_text("utf-8")
    for suite in ("tpc-h", "tpc-ds"):
        literal = re.search(rf"(?ms)^{suite.upper().replace('-', '')}_SCHEMA = (.*?^\}})", helpers)
        schema = ast.literal_eval(literal[1])
        declared = "\n".join(
            f"CREATE TABLE {table} ({', '.join(map(' '.join, columns.items()))});"
            for table, columns in schema.items()
        )
        sources = [Source(text=declared, role=Role.INSTRUCTIONS)]
        text = (tests / f"fixtures/optimizer/{suite}/{suite}.sql").read_text("utf-8")
        # Each query is followed by the optimizer's version of it.
        for number, query in enumerate(re.sub(r"(?m)^(#|--).*\n", "", text).split(";")[:-1:2]):
            case = Case(f"{suite} {number + 1}", f"```sql\n{query.strip()};\n```", sources, "")
            words = list(re.finditer(r"(?<![\w'])(?P<name>\w+)(?![\w'.])", case.answer))
            columns = {column for table in schema.values() for column in table}
            after_from = (
                m for m in words if case.answer[: m.start()].rstrip()[-4:].upper() == "FROM"
            )
            places = {
                "invented column": [m for m in words if m[0] in columns],
                "invented table": [m for m in after_from if m[0] in schema],
            }
            yield case, places


def measure(name: str, samples: list[Sample], shows: bool) -> None:
    checker, rng = Checker(only=CODE_CHECKS), random.Random(0)
    results: defaultdict[str, list[bool]] = defaultdict(list)
    for case, places in samples:
        report = case.check(checker)
        results["as written: blocked"].append(blocked(report))
        results["as written: flagged"].append(flagged(report))
        for flag in report.flags if shows else ():
            show(f"{flag.status}, {flag.message}", case.planted(flag.start, flag.end, flag.text))
        for fault, place in ((fault, rng.choice(at)) for fault, at in places.items() if at):
            made_up = invent(case, lambda real=place["name"]: f"{real}_{rng.choice(WORDS)}")
            flags = flags_on_fault(case.planted(*place.span("name"), made_up), checker)
            results[f"{fault}: blocked"].append(any(flag.status.hard for flag in flags))
            results[f"{fault}: flagged"].append(bool(flags))
    rows = [(what, len(hits), percent(sum(hits), len(hits))) for what, hits in results.items()]
    print_table([name, "cases", "%"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspaces", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every n-th block")
    parser.add_argument("--show", action="store_true", help="print each flag on an honest block")
    options = parser.parse_args()
    for name, read in (("Python", python_samples), ("SQL", sql_samples)):
        measure(name, list(read(options.workspaces))[:: options.every], options.show)


if __name__ == "__main__":
    main()
