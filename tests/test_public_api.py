"""What programs may rely on. Add to public_api.txt, and never take a line away."""

import enum
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from pydantic import BaseModel

from grounding_audit.cli import app
from grounding_core.policy import Options
from grounding_core.review import ChatOptions
from tests.docs.code_table import codes_by_origin

PACKAGES = ["grounding_audit", "grounding_core", "grounding_lc", "grounding_li"]
PINNED = Path(__file__).with_name("public_api.txt")


def signature_of(function):
    """Without annotations, and with only those defaults that print alike everywhere."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=plain(parameter.default))
        for parameter in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def plain(default):
    is_plain = type(default) in (bool, int, float, str, type(None))
    return default if is_plain or default is inspect.Parameter.empty else ...


def members_of(name, cls):
    if issubclass(cls, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in cls)
    elif issubclass(cls, BaseModel) and cls.__module__.startswith("grounding_core"):
        yield from (f"{name}.{field}" for field in cls.model_fields)
    ours = [base for base in cls.__mro__ if base.__module__.startswith("grounding_")]
    for member in {member for base in ours for member in vars(base)}:
        value = inspect.getattr_static(cls, member)
        if member.startswith("_") and member != "__init__":
            continue
        if inspect.isfunction(value) and value.__module__.startswith("grounding_"):
            yield f"{name}.{member}{signature_of(value)}"
        elif isinstance(value, property):
            yield f"{name}.{member}"


def public_api():
    for package in map(importlib.import_module, PACKAGES):
        for export in package.__all__:
            name, value = f"{package.__name__}.{export}", getattr(package, export)
            yield name + (signature_of(value) if inspect.isfunction(value) else "")
            if inspect.isclass(value):
                yield from members_of(name, value)
    for options in (Options, ChatOptions):
        yield from (f"{options.__name__}: {option}=" for option in options.__annotations__)
    for name, command in typer.main.get_command(app).commands.items():
        flags = (flag for parameter in command.params for flag in parameter.opts)
        yield from (f"grounding {name} {flag}" for flag in flags if flag.startswith("-"))
    yield from (f"code {code}" for codes in codes_by_origin().values() for code in codes)


def test_every_public_name_signature_flag_and_code_is_pinned():
    assert sorted(set(public_api()) - set(PINNED.read_text().splitlines())) == []


def parameters_of(line):
    return line.partition("(")[2].removesuffix(")").split(", ")


def accepts_the_same_calls(old, new):
    """The parameters keep their order and defaults, and new ones are optional keywords or last."""
    old, new = parameters_of(old), parameters_of(new)
    new = [at.partition("=")[0] if at.partition("=")[0] in old else at for at in new]
    named = [at for at in old if not at.startswith("**")]
    added = [at for at in new[len(named) :] if at not in old]
    return (
        new[: len(named)] == named
        and set(old) <= set(new)
        and all("=" in at or at == "*" for at in added)
    )


def test_whatever_was_pinned_still_works():
    current = set(public_api())
    signatures = {line.partition("(")[0]: line for line in current}
    for line in set(PINNED.read_text().splitlines()) - current:
        # Which model is best is measured, and may change.
        old, new = (
            re.sub(r"model='[^']+'", "model=...", at)
            for at in (line, signatures[line.partition("(")[0]])
        )
        assert accepts_the_same_calls(old, new), line


@pytest.mark.parametrize("package", ["grounding_core", "grounding_audit.cli"])
def test_checking_loads_no_framework(package):
    program = (
        f"import sys, {package}, grounding_core; grounding_core.check('It is $4.', 'It is $5.');"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    assert "grounding_core" in loaded
    assert not {"langchain_core", "llama_index", "numpy", "pandas", "torch"} & set(loaded)
