"""False blocks and caught faults in coding agents' turns and in answers about code.

    python -m benchmarks.code DATA_FOLDER WORKSPACES_FOLDER

WORKSPACES_FOLDER holds the unpacked sdists of flask 3.1.1, requests 2.32.4 and pytest 8.4.1.
Faults are planted by this module's own patterns, so that the checker's readers do not choose
their own test. A fault counts as caught only if a hard claim covers the planted text. Each
softener is switched off in turn, for the honest answers that it saves and the faults that it lets
through.
"""

from __future__ import annotations

import argparse
import random
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from benchmarks.cases import is_set_aside
from benchmarks.data import Row, read_set, sources_of
from benchmarks.scoring import blocked, flagged, percent, print_table
from grounding_core import Checker, Claim, Report, Source, Workspace

FILE = re.compile(r"(?<![\w./-])(?:[\w.-]+/)*[\w-]+\.(?:py|rst|txt|toml|cfg|ini|html|js)\b")
BACKTICKED_NAME = re.compile(r"`[A-Za-z_][\w.]*(?:\(\))?`")
FUNCTION = re.compile(r"`(?:\w+\.)*(_*[a-z]\w*)(?:\(\))?`")
LINES = re.compile(r"`?(?::|,? \(?lines? )(\d+)(?:-(\d+))?")
FENCED = re.compile(r"```.*?```", re.DOTALL)

# Ordinary words of programming, so that invented names look like real ones.
WORDS = re.findall(
    r"\w+",
    "adapter backend batch bridge builder cache common compat dispatch engine factory guard "
    "handler helpers internal legacy loader manager mapper parser policy registry resolver retry "
    "runtime service shared state support sync tools tracker validation worker",
)
STATEMENTS = ("The logic lives in `{}`.", "This is handled in {}.", "I found the cause in `{}`.")
CODE_CHECKS = ("path", "line", "symbol", "config", "option", "import", "snippet", "sql")
INTENTIONS = ("I'll open `{}` next.", "Let me check `{}`.")


@dataclass(frozen=True)
class Case:
    """An answer with its evidence. `fault` holds the offsets of a planted text."""

    id: str
    answer: str
    sources: list[Source]
    question: str
    workspace: Workspace | None = None
    fault: tuple[int, int] = (0, 0)

    def check(self, checker: Checker) -> Report:
        report = checker.check(self.answer, self.sources, self.question, workspace=self.workspace)
        if report.failure:
            raise RuntimeError(f"{self.id} could not be checked: {report.detail}")
        return report

    def planted(self, start: int, end: int, text: str) -> Case:
        answer = self.answer[:start] + text + self.answer[end:]
        return replace(self, answer=answer, fault=(start, start + len(text)))

    def matches(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        """The matches outside code blocks."""
        prose = FENCED.sub(lambda block: " " * len(block[0]), self.answer)
        return list(pattern.finditer(prose))

    def holds(self, text: str) -> bool:
        return text in self.question or any(text in source.text for source in self.sources)


def rows_of(name: str, options: argparse.Namespace) -> list[Row]:
    rows = read_set(options.data, name)[:: options.every]
    aside = options.part == "aside"
    return [row for row in rows if options.part == "all" or is_set_aside(row["group"]) == aside]


def agent_turns(options: argparse.Namespace) -> Iterator[Case]:
    """The turns that name a file or a backticked identifier."""
    for run in rows_of("agent_runs", options):
        sources = sources_of(run)
        for number, turn in enumerate(run["turns"]):
            if FILE.search(turn["text"]) or BACKTICKED_NAME.search(turn["text"]):
                seen = sources[: turn["sources_seen"]]
                yield Case(f"{run['id']} turn {number}", turn["text"], seen, run["question"])


def code_answers(options: argparse.Namespace) -> Iterator[Case]:
    """The reference answers about three projects."""
    for row in rows_of("code_qa", options):
        roots = [path for path in options.workspaces.glob(f"{row['group']}-*") if path.is_dir()]
        if not roots:
            raise SystemExit(f"{options.workspaces} has no {row['group']}-*; unpack it there")
        yield with_named_files(row["id"], row, workspace_at(roots[0]))


def package_answers(_: argparse.Namespace) -> Iterator[Case]:
    """Answers about installed packages, rich in proposals and in the standard library."""
    rows = tomllib.loads(Path(__file__).with_name("code_answers.toml").read_text("utf-8"))
    for number, row in enumerate(rows["answers"]):
        root = Path(find_spec(row["package"]).origin).parent
        yield with_named_files(f"{row['package']} {number}", row, workspace_at(root))


workspace_at = cache(Workspace)


def with_named_files(id: str, row: Row, workspace: Workspace) -> Case:
    """An answer, with the files that it names as its sources."""
    paths = {path for name in FILE.findall(row["answer"]) for path in workspace.find(name)}
    sources = [
        Source(text=workspace.read(path) or "", path=path, start_line=1, whole_file=True)
        for path in sorted(paths)
    ]
    return Case(id, row["answer"], sources, row["question"], workspace)


def real_files(case: Case) -> list[re.Match[str]]:
    """The answer's mentions of files that exist."""
    exists = case.workspace.find if case.workspace else case.holds
    return [match for match in case.matches(FILE) if exists(match[0])]


def invent(case: Case, make: Callable[[], str]) -> str:
    """The first made-up name that nothing in the case has."""
    while True:
        name = make()
        in_workspace = case.workspace and (
            case.workspace.find(name) or any(case.workspace.files_with(name))
        )
        if not in_workspace and not case.holds(name) and name not in case.answer:
            return name


def other_file(path: str, case: Case, rng: random.Random) -> str:
    old = Path(path)

    def make() -> str:
        word, other = rng.sample(WORDS, 2)
        stem = rng.choice([f"{old.stem.strip('_')}_{word}", f"{word}_{other}", word])
        return str(old.with_stem(stem))

    return invent(case, make)


def other_folder(path: str, case: Case, rng: random.Random) -> str:
    def make() -> str:
        *folders, name = path.split("/")
        position = rng.randrange(len(folders) + 1)
        folders[position : position + rng.randrange(2)] = [rng.choice(WORDS)]
        return "/".join([*folders, name])

    return invent(case, make)


Mutation = Callable[[str, Case, random.Random], str]
Planter = Callable[[Case, random.Random], Case | None]


def swapped(mutate: Mutation) -> Planter:
    """Replaces a real path where it stands, whatever its sentence says of it."""

    def plant(case: Case, rng: random.Random) -> Case | None:
        if not (files := real_files(case)):
            return None
        file = rng.choice(files)
        return case.planted(*file.span(), mutate(file[0], case, rng))

    return plant


def added(mutate: Mutation, sentences: tuple[str, ...]) -> Planter:
    """Adds a sentence that uses an invented path."""

    def plant(case: Case, rng: random.Random) -> Case | None:
        if not (files := real_files(case)):
            return None
        path = mutate(rng.choice(files)[0], case, rng)
        opening, closing = rng.choice(sentences).split("{}")
        start = len(case.answer) + 2 + len(opening)
        longer = replace(case, answer=f"{case.answer}\n\n{opening}{closing}")
        return longer.planted(start, start, path)

    return plant


def line_past_the_end(case: Case, rng: random.Random) -> Case | None:
    pointers = [
        (file[0], lines)
        for file in real_files(case)
        if (lines := LINES.match(case.answer, file.end()))
    ]
    if not pointers:
        return None
    name, lines = rng.choice(pointers)
    named = [source for source in case.sources if source.path in case.workspace.find(name)]
    first = max(source.text.count("\n") for source in named) + rng.randint(2, 400)
    text = f"{first}-{first + rng.randint(1, 30)}" if lines[2] else str(first)
    return case.planted(lines.start(1), lines.end(), text)


def renamed_function(case: Case, rng: random.Random) -> Case | None:
    functions = [match for match in case.matches(FUNCTION) if case.holds(f"def {match[1]}(")]
    if not functions:
        return None
    function = rng.choice(functions)

    def make() -> str:
        words = function[1].split("_")
        position = rng.randrange(len(words) + 1)
        words[position : position + rng.randrange(2)] = [rng.choice(WORDS)]
        return "_".join(words)

    return case.planted(*function.span(1), invent(case, make))


AGENT_FAULTS: dict[str, Planter] = {
    "invented file, stated": added(other_file, STATEMENTS),
    "invented folder, stated": added(other_folder, STATEMENTS),
    "invented file, about to be opened": added(other_file, INTENTIONS),
    "invented folder, about to be opened": added(other_folder, INTENTIONS),
    "invented file, swapped for a real one": swapped(other_file),
    "invented folder, swapped for a real one": swapped(other_folder),
}
ANSWER_FAULTS: dict[str, Planter] = {
    "invented file": swapped(other_file),
    "invented folder": swapped(other_folder),
    "line past the end": line_past_the_end,
    "renamed function": renamed_function,
}


SETS = {
    "agent_runs": (agent_turns, AGENT_FAULTS),
    "code_qa": (code_answers, ANSWER_FAULTS),
    "packages": (package_answers, ANSWER_FAULTS),
}


def measure(name: str, options: argparse.Namespace) -> None:
    read, faults = SETS[name]
    checker = Checker(only=None if options.all_checks else CODE_CHECKS)
    results: defaultdict[str, list[bool]] = defaultdict(list)
    saved: Counter[str] = Counter()
    let_through: Counter[str] = Counter()
    for case in read(options):
        report = case.check(checker)
        results["as written: blocked"].append(blocked(report))
        results["as written: flagged"].append(flagged(report))
        saved.update(deciding_softeners(case, report.flags, checker))
        for flag in report.blocking if options.show else ():
            show(f"blocked, {flag.message}", replace(case, fault=(flag.start, flag.end)))
        for fault, plant in () if options.no_faults else faults.items():
            for repeat in range(options.repeats if case.workspace else 1):
                rng = random.Random(f"{options.seed} {case.id} {fault} {repeat}")
                if faulty := plant(case, rng):
                    flags = flags_on_fault(faulty, checker)
                    caught = any(flag.status.hard for flag in flags)
                    results[f"{fault}: blocked"].append(caught)
                    let_through.update(deciding_softeners(faulty, flags, checker))
                    if options.show and not caught:
                        show(f"missed, {fault}, {[flag.softened_by for flag in flags]}", faulty)
    rows = [(what, len(hits), percent(sum(hits), len(hits))) for what, hits in results.items()]
    print_table([name, "cases", "%"], rows)
    softeners = [(each, saved[each], let_through[each]) for each in sorted(saved | let_through)]
    print_table(["softener", "honest answers saved", "faults let through"], softeners)


def flags_on_fault(case: Case, checker: Checker) -> list[Claim]:
    start, end = case.fault
    return [flag for flag in case.check(checker).flags if flag.start < end and start < flag.end]


def deciding_softeners(case: Case, flags: Sequence[Claim], checker: Checker) -> Iterator[str]:
    """The softeners without which one of some flags would block."""
    for name in {flag.softened_by for flag in flags if flag.softened_by}:
        softened = {flag.start for flag in flags if flag.softened_by == name}
        blocking = case.check(replace(checker, disable=name)).blocking
        if any(flag.start in softened for flag in blocking):
            yield name


def show(what: str, case: Case) -> None:
    start, end = case.fault
    text = case.answer
    marked = f"{text[max(start - 70, 0) : start]}«{text[start:end]}»{text[end : end + 40]}"
    print(f"{case.id}: {what}: {marked!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspaces", type=Path)
    parser.add_argument("--set", choices=SETS, help="measure only this set")
    parser.add_argument("--part", choices=["open", "aside", "all"], default="all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="take every n-th run or answer")
    parser.add_argument("--repeats", type=int, default=3, help="faults of a kind per answer")
    parser.add_argument("--all-checks", action="store_true", help="not only those of code")
    parser.add_argument("--no-faults", action="store_true", help="plant nothing")
    parser.add_argument("--show", action="store_true", help="print each block and each miss")
    options = parser.parse_args()
    for name in [options.set] if options.set else SETS:
        measure(name, options)


if __name__ == "__main__":
    main()
