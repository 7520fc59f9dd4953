"""`grounding demo`: a real chain with the callback on it, and an agent's false report."""

from __future__ import annotations

from typing import Annotated

import typer

from grounding_audit.cli.output import ExitCode, print_report, say
from grounding_audit.demo.agent import REFUND
from grounding_core import check_messages


def demo(
    model: Annotated[
        str | None,
        typer.Option(metavar="PROVIDER:NAME", help="A real model, such as openai:gpt-4o-mini."),
    ] = None,
) -> None:
    """Run a LangChain chain over a few shipped documents, and check its answers and an agent's."""
    # These need the langchain extra, which `grounding check` does not.
    from grounding_audit.demo.chain import DOCUMENTS, SCRIPT, ScriptedModel, build_chain
    from grounding_audit.models import load_chat_model
    from grounding_lc import GroundingCallbackHandler

    chain = build_chain(load_chat_model(model) if model else ScriptedModel())
    scripted = "scripted, with mistakes put in on purpose (--model PROVIDER:NAME uses a real one)"
    say(f"Model: {model or scripted}")
    say(f"Documents: {', '.join(sorted(file.name for file in DOCUMENTS.glob('*.md')))}")
    handler = GroundingCallbackHandler()
    for question in SCRIPT:
        say(f"\n> {question}", style="bold cyan")
        try:
            chain.invoke(question, config={"callbacks": [handler]})
        except Exception as error:  # each provider's client has errors of its own
            say(f"error: the model call failed: {error}", error=True)
            raise typer.Exit(ExitCode.COULD_NOT_CHECK) from error
        if handler.last is not None:
            print_report(handler.last)
    say("\nA recorded agent, whose call of issue_refund came back with an error:")
    say(f"> {REFUND[0]['content']}", style="bold cyan")
    print_report(check_messages(REFUND))
