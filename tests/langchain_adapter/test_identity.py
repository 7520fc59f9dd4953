import pytest
from langchain.chat_models import init_chat_model
from langchain_anthropic import ChatAnthropic
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import ConfigurableField
from langchain_openai import AzureChatOpenAI, ChatOpenAI

from grounding_lc.identity import answering_model, model_name
from tests.langchain_adapter.kit import HONEST, PROMPT, model, rag

LLM = model(HONEST, model_name="us.anthropic.claude-sonnet-4-5")


@pytest.mark.parametrize(
    "wrapped",
    [
        LLM,
        LLM.bind(stop=["."]).with_retry(),
        LLM.with_fallbacks([model(HONEST)]),
        LLM.configurable_fields(replies=ConfigurableField("replies")),
        PROMPT | LLM | StrOutputParser(),
        model(HONEST).bind(model=LLM.model_name),
    ],
)
def test_the_name_is_found_through_wrappers(wrapped):
    assert model_name(wrapped) == LLM.model_name


def test_the_names_of_real_clients():
    assert model_name(ChatOpenAI(model="llama-3.3-70b", api_key="unused")) == "llama-3.3-70b"
    assert (
        model_name(ChatAnthropic(model="claude-haiku-4-5", api_key="unused")) == "claude-haiku-4-5"
    )
    assert model_name(init_chat_model("gpt-4o", configurable_fields=["temperature"])) == "gpt-4o"


def test_a_deployments_name_is_not_a_models():
    azure = AzureChatOpenAI(
        azure_deployment="prod",
        azure_endpoint="https://example.invalid",
        api_key="unused",
        api_version="1",
    )
    assert model_name(azure) is None
    assert model_name(FakeListChatModel(responses=["."])) is None


def test_the_reply_outranks_what_was_asked_for(observe):
    behind_gateway = model(HONEST, model_name="prod", answers_as="claude-sonnet-4-5")
    assert observe(rag(behind_gateway)).run.model == "claude-sonnet-4-5"
    assert answering_model({}, {"ls_model_name": "prod"}) == "prod"
