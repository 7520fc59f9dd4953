"""Tool results as coding agents record them."""

from grounding_core import Role, Source, ToolCall, Workspace


def tool(name, text, /, *, succeeded=True, **arguments):
    call = ToolCall(name=name, arguments=arguments, succeeded=succeeded)
    return Source(text=text, role=Role.TOOL_RESULT, tool_call=call)


def bash(command, output="", *, succeeded=True):
    return tool("Bash", output, succeeded=succeeded, command=command)


def numbered(text, first=1, margin="{:>6}\t"):
    lines = enumerate(text.splitlines(), first)
    return "".join(f"{margin.format(number)}{line}\n" for number, line in lines)


def read(path, text):
    return tool("Read", numbered(text, margin="{:>6}→"), file_path=path)


def edit(path, old, new):
    said = f"The file {path} has been updated."
    return tool("Edit", said, file_path=path, old_string=old, new_string=new)


def write(path, text):
    return tool("Write", "Done.", file_path=path, content=text)


def whole(path, text):
    return Source(text=text, path=path, start_line=1, whole_file=True)


def project(root, files):
    """A workspace that holds some texts, by path."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    return Workspace(root)
