"""False blocks and caught faults in coding agents' turns and in answers about code.

    python -m benchmarks.code DATA_FOLDER WORKSPACES_FOLDER

WORKSPACES_FOLDER holds the unpacked sdists of flask 3.1.1, requests 2.32.4 and pytest 8.4.1.
Faults are planted by this module's own patterns, so that the checker's readers do not choose
their own test. A fault counts as caught only if a hard claim covers the planted text.
"""

from __future__ import annotations

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.data import read_set, sources_of
from benchmarks.scoring import blocked, flagged, percent, print_table
from grounding_core import Checker, Report, Source, Workspace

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


def agent_turns(folder: Path, every: int) -> Iterator[Case]:
    """The turns that name a file or a backticked identifier."""
    for run in read_set(folder, "agent_runs")[::every]:
        sources = sources_of(run)
        for number, turn in enumerate(run["turns"]):
            if FILE.search(turn["text"]) or BACKTICKED_NAME.search(turn["text"]):
                seen = sources[: turn["sources_seen"]]
                yield Case(f"{run['id']} turn {number}", turn["text"], seen, run["question"])


def code_answers(folder: Path, workspaces: Path, every: int) -> Iterator[Case]:
    """Each answer, with the files that it names as its sources."""
    opened: dict[str, Workspace] = {}
    for row in read_set(folder, "code_qa")[::every]:
        project = row["group"]
        if project not in opened:
            roots = [path for path in workspaces.glob(f"{project}-*") if path.is_dir()]
            if not roots:
                raise SystemExit(f"{workspaces} has no {project}-*; unpack its sdist there")
            opened[project] = Workspace(roots[0])
        workspace = opened[project]
        paths = {path for name in FILE.findall(row["answer"]) for path in workspace.find(name)}
        sources = [
            Source(text=workspace.read(path) or "", path=path, start_line=1, whole_file=True)
            for path in sorted(paths)
        ]
        yield Case(row["id"], row["answer"], sources, row["question"], workspace)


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


def measure(
    name: str, cases: Iterator[Case], faults: dict[str, Planter], options: argparse.Namespace
) -> None:
    checker = Checker(only=options.only)
    results: defaultdict[str, list[bool]] = defaultdict(list)
    causes: Counter[tuple[str, str]] = Counter()
    for case in cases:
        report = case.check(checker)
        results["as written: blocked"].append(blocked(report))
        results["as written: flagged"].append(flagged(report))
        causes.update({(flag.code, flag.status.value) for flag in report.flags})
        if options.show:
            for flag in report.blocking:
                show(f"blocked, {flag.message}", replace(case, fault=(flag.start, flag.end)))
        for fault, plant in () if options.no_faults else faults.items():
            for repeat in range(options.repeats if case.workspace else 1):
                rng = random.Random(f"{options.seed} {case.id} {fault} {repeat}")
                if faulty := plant(case, rng):
                    results[f"{fault}: blocked"].append(caught := is_caught(faulty, checker))
                    if options.show and not caught:
                        show(f"missed, {fault}", faulty)
    rows = [(what, len(hits), percent(sum(hits), len(hits))) for what, hits in results.items()]
    print_table([name, "cases", "%"], rows)
    print_table(["flag", "status", "answers"], [(*key, n) for key, n in causes.most_common()])


def is_caught(case: Case, checker: Checker) -> bool:
    start, end = case.fault
    return any(flag.start < end and start < flag.end for flag in case.check(checker).blocking)


def show(what: str, case: Case) -> None:
    start, end = case.fault
    text = case.answer
    marked = f"{text[max(start - 70, 0) : start]}«{text[start:end]}»{text[end : end + 40]}"
    print(f"{case.id}: {what}: {marked!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspaces", type=Path)
    parser.add_argument("--set", choices=["agent_runs", "code_qa"], help="measure only this set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="take every n-th run or answer")
    parser.add_argument("--repeats", type=int, default=3, help="faults of a kind per answer")
    parser.add_argument("--only", nargs="+", help="run only these checks")
    parser.add_argument("--no-faults", action="store_true", help="plant nothing")
    parser.add_argument("--show", action="store_true", help="print each block and each miss")
    options = parser.parse_args()
    if options.set != "code_qa":
        measure("agent_runs", agent_turns(options.data, options.every), AGENT_FAULTS, options)
    if options.set != "agent_runs":
        answers = code_answers(options.data, options.workspaces, options.every)
        measure("code_qa", answers, ANSWER_FAULTS, options)


if __name__ == "__main__":
    main()
