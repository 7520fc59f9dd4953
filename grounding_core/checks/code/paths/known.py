"""The paths that one source shows to exist, or to be missing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from grounding_core.checks.code.searches import without_search_terms
from grounding_core.evidence.content import Content
from grounding_core.evidence.tools.actions import Action, ActionKind, actions_of
from grounding_core.evidence.tools.file_names import (
    LONGEST_PATH,
    folder_of,
    is_file_name,
    is_source_file,
    join,
    name_of,
    normalise,
    path_tokens,
    without_extension,
)
from grounding_core.evidence.tools.transcripts import notice, says
from grounding_core.text.spans import Span, blank_out

_FROM_IMPORT = re.compile(r"\bfrom ([\w.]{1,200}+) import (\([\w\s,]{1,2000}+\)|[\w, ]{1,400}+)")
_PLAIN_IMPORT = re.compile(r"\b(?:import|mod) (\w{1,100}+)(?=;|\r?$| as )", re.MULTILINE)
_WORD = re.compile(r"\w+")
_DOTTED = re.compile(r"[A-Za-z_]\w*+(?:\.\w++)++")
_SUGGESTION = re.compile(r"did you mean|similar|nearest|working directory", re.IGNORECASE)
_LONGEST_ERROR = 600

Places = dict[str, dict[str, Span]]
"""For each last segment, the paths that end in it and where each stands."""
_LINE = re.compile(r"[^\r\n]+")
_LONG_FORMAT = re.compile(
    r"[-dlcbps][-rwxsStT]{9}\S? .{1,80}? "
    r"(?:[^\W\d]{3} +\d\d? +\d{4}|\d\d? [^\W\d]{3} +\d{4}|\d\d:\d\d) (.+?)(?: -> .*)?$"
)
_FOLDER_HEADING = re.compile(r"(\S{1,400}):$")
_NAME = re.compile(r"[^\s,'\"\[\]*]{1,400}")
_BRANCH = re.compile(r"((?:[│| \u00a0]{1,4}){0,40}+)(?:[├└|`+\\][─-]{1,3} ?|- )(?=\S)")
_TREE_MARKS = ("├─", "└─", "|-- ", "`-- ", "+--", "  - ")
_LONGEST_LINE = 1_000


@dataclass(slots=True)
class KnownPaths:
    """What a source says about paths.

    Attributes:
        present: Files, and the folders above them.
        modules: Dotted and imported names, spelled as paths without an extension.
        stems: Source files without their extension.
        absent: What a tool could not find.
        folders: Those paths that are surely folders.
        listed: The folders whose entries were all shown.
    """

    present: Places = field(default_factory=dict)
    modules: Places = field(default_factory=dict)
    stems: Places = field(default_factory=dict)
    absent: Places = field(default_factory=dict)
    folders: Places = field(default_factory=dict)
    listed: Places = field(default_factory=dict)

    def add(self, path: str, span: Span, *, surely: bool) -> None:
        """Note a path. `surely` says that it is no fraction or choice, such as "and/or"."""
        _note(self.present, path, span)
        if is_source_file(path):
            _note(self.stems, without_extension(path), span)
        while path := folder_of(path):
            if not _note(self.folders if surely else self.present, path, span):
                break
            _note(self.present, path, span)


def _note(places: Places, path: str, span: Span) -> bool:
    """Whether the path was new."""
    if not path or len(path) > LONGEST_PATH:
        return False
    return places.setdefault(name_of(path), {}).setdefault(path, span) is span


def known_paths(content: Content) -> KnownPaths:
    """Read a source's paths. Use it as a view."""
    known = KnownPaths()
    actions = content.view(actions_of)
    errors = list(_missing_file_errors(content, actions))
    for path, error in errors:
        _note(known.absent, path, error)
    text = blank_out(content.view(without_search_terms), (error for _, error in errors))
    missing = {path for path, _ in errors}
    if content.path:
        known.add(normalise(content.path), Span(0, 0), surely=True)
    for action in actions:
        _add_action(known, action, content.printed, missing)
    for path, span in _tree_paths(text):
        known.add(path, span, surely=True)
    home = _home_of(content, actions)
    for token in path_tokens(text):
        written = text[token.start : token.end]
        if (path := normalise(written)) not in missing:
            _add_token(known, written, path, token, home)
    for module, span in _imported_modules(text, home):
        _add_module(known, module, span)
    return known


def _missing_file_errors(content: Content, actions: list[Action]) -> Iterator[tuple[str, Span]]:
    """The paths that a tool says it cannot find, each with the words that say so."""
    text = content.printed
    for action in actions:
        if action.kind is ActionKind.RUN:
            yield from _shell_errors(text, action)
        failed = not action.calls and not action.succeeded
        # An edit may also fail because its text was "not found".
        notices = ("missing", "nothing") if action.kind is ActionKind.READ else ("missing",)
        if action.path and failed and any(says(what, text, action.output) for what in notices):
            hint = _SUGGESTION.search(text, *action.output)
            yield (
                action.path,
                Span(action.output.start, hint.start() if hint else action.output.end),
            )


def _shell_errors(text: str, run: Action) -> Iterator[tuple[str, Span]]:
    arguments = {normalise(word) for call in run.calls for word in call.words}
    position = run.output.start
    while error := notice("missing").search(text, position, run.output.end):
        start = max(text.rfind("\n", position, error.start()) + 1, position)
        end = text.find("\n", error.end(), run.output.end)
        position = run.output.end if end < 0 else end
        line = text[start:position] if position - start <= _LONGEST_ERROR else ""
        # The program's name comes first, and a match of grep's may quote such an error.
        named = re.findall(r"[^\s'\"‘’`:,]+", line)[1:]
        by_system = "no such file" in line.lower() and not run.succeeded
        for path in map(normalise, named):
            if path in arguments or (by_system and is_file_name(path)):
                yield path, Span(start, position)
                yield from ((short, Span(start, position)) for short in _tails(path, arguments))


def _tails(path: str, arguments: set[str]) -> Iterator[str]:
    """The arguments that an error spells out as an absolute path."""
    return (
        path[at + 1 :]
        for at, mark in enumerate(path)
        if mark == "/" and path[at + 1 :] in arguments
    )


def _add_action(known: KnownPaths, action: Action, text: str, missing: set[str]) -> None:
    if action.path is None or action.path in missing or not (action.succeeded or action.calls):
        return
    if action.kind is not ActionKind.LIST:
        if "*" not in action.path and not (
            action.kind is ActionKind.DELETE or action.kind is ActionKind.OTHER
        ):
            known.add(action.path, Span(0, min(len(text), _LONGEST_ERROR)), surely=True)
        return
    folder = folder_of(action.path) if "*" in action.path else action.path
    if not missing:
        known.add(folder, action.output, surely=True)
    for path, span in _listed_paths(text, action.output, folder):
        if not missing or (is_file_name(path) and name_of(path) not in map(name_of, missing)):
            known.add(path, span, surely=True)
    complete = action.whole and action.succeeded and folder == action.path
    if complete and not says("truncated", text, action.output):
        _note(known.listed, folder, action.output)


def _home_of(content: Content, actions: list[Action]) -> str | None:
    """The folder of the one file that a source shows, from which its relative paths start."""
    files = {action.path for action in actions if action.path and is_file_name(action.path)}
    path = content.path or (files.pop() if len(files) == 1 else None)
    return None if path is None else folder_of(normalise(path))


def _add_token(known: KnownPaths, written: str, path: str, span: Span, home: str | None) -> None:
    is_file = is_file_name(path)
    if is_file or "/" in path or path != written or path.startswith("."):
        known.add(path.removeprefix("@/"), span, surely=is_file or written.endswith("/"))
    if home is not None and written.startswith(("./", "../")):
        known.add(join(home, written), span, surely=True)
    if _DOTTED.fullmatch(written):
        _add_module(known, written.replace(".", "/"), span)


def _add_module(known: KnownPaths, module: str, span: Span) -> None:
    while _note(known.modules, module, span) and "/" in (module := folder_of(module)):
        pass


def _imported_modules(text: str, home: str | None) -> Iterator[tuple[str, Span]]:
    for statement in _FROM_IMPORT.finditer(text):
        name = statement[1].lstrip(".")
        package = name.replace(".", "/")
        if dots := len(statement[1]) - len(name):
            package = join(home or "", "../" * (dots - 1) + package)
        span = Span(*statement.span())
        yield package, span
        yield from ((join(package, member), span) for member in _WORD.findall(statement[2]))
    for statement in _PLAIN_IMPORT.finditer(text):
        yield join(home or "", statement[1]), Span(*statement.span())


def _listed_paths(text: str, output: Span, folder: str) -> Iterator[tuple[str, Span]]:
    """Each path in the listing of a folder, and where its name stands."""
    for line in _LINE.finditer(text, *output):
        if heading := _FOLDER_HEADING.match(line[0]):
            folder = normalise(heading[1])
        elif len(line[0]) < _LONGEST_LINE and (entry := _LONG_FORMAT.match(line[0])):
            yield _entry(folder, entry[1]), Span(*line.span())
        elif not _BRANCH.match(line[0]):
            for name in _NAME.finditer(text, *line.span()):
                yield _entry(folder, name[0]), Span(*name.span())


def _entry(folder: str, name: str) -> str:
    # Given a file or a glob, ls prints whole paths.
    name = normalise(name.rstrip("*@"))
    return name if "/" in name or name == folder else join(folder, name)


def _tree_paths(text: str) -> Iterator[tuple[str, Span]]:
    """Each path in the trees that a text draws, and where its name stands."""
    if not any(mark in text for mark in _TREE_MARKS):
        return
    folders: list[tuple[int, str]] = []
    for line in _LINE.finditer(text):
        branch = _BRANCH.match(line[0])
        name = _NAME.search(text, line.start() + (branch.end() if branch else 0), line.end())
        if name is None:
            continue
        depth = len(branch[1]) if branch else -1
        while folders and folders[-1][0] >= depth:
            folders.pop()
        path = join(folders[-1][1] if folders else "", name[0])
        # A bullet is a branch only under a folder; otherwise every Markdown list would be a tree.
        drawn = branch is not None and branch[0].strip() != "-"
        if drawn or name[0].endswith("/") or (not branch and name[0] == line[0].strip()):
            folders.append((depth, path))
        if branch and (drawn or "/" in path):
            yield path, Span(*name.span())
