import pytest

from grounding_core import Role, Source, ToolCall, Workspace, check

ASKED = "Which suppliers are in Tartu?"


def result(text, tool="search_suppliers"):
    return Source(text=text, role=Role.TOOL_RESULT, tool_call=ToolCall(name=tool))


EMPTY = [[], [""], ["[]"], ['{"results": [], "total": 0}'], ["No results found."], [result("")]]


@pytest.mark.parametrize("sources", EMPTY)
@pytest.mark.parametrize(
    "answer",
    [
        "The suppliers in Tartu are Nordwood Timber and Kask Metals.",
        "The largest was founded by local weavers who wanted evening classes.",
        "Sure!\n\n- Nordwood Timber\n- Kask Metals",
    ],
)
def test_a_fact_blocks(answer, sources):
    assert {claim.code for claim in check(answer, sources, ASKED).blocking} == {"no_sources"}


@pytest.mark.parametrize("sources", EMPTY)
@pytest.mark.parametrize(
    "answer",
    [
        "There are no suppliers in Tartu.",
        "The search came back empty. Try another spelling of the city.",
        "I looked in the directory, and it has none. You could ask the chamber of commerce.",
        "Most are probably timber merchants.",
        "Which kind of supplier do you mean?",
    ],
)
def test_saying_so_passes(answer, sources):
    assert check(answer, sources, ASKED).passed


@pytest.mark.parametrize(
    "answer",
    ["I'm sorry, but I'm unable to answer that, as no relevant documents came back.", "IDK"],
)
def test_declining_is_abstained(answer):
    assert check(answer, [], ASKED).verdict == "abstained"


@pytest.mark.parametrize("answer", ["All invoices are paid.", "Your account is clear."])
def test_what_follows_from_an_empty_result_passes(answer):
    assert check(answer, [result("[]", tool="list_unpaid_invoices")]).passed


def test_the_users_figure_cannot_be_confirmed():
    assert not check("Yes, revenue was $61.3B.", [], "Was revenue $61.3B?").passed


def test_an_empty_result_supports_a_denial():
    assert check("There are no suppliers in Tartu.", ["[]"], ASKED).verdict == "grounded"


@pytest.mark.parametrize(
    "sources",
    [
        [result("", tool="archive_supplier")],
        [Source(text="Where is it?", role=Role.USER)],
        [Source(text="Be brief.", role=Role.INSTRUCTIONS)],
        [Source(text="It is archived.", role=Role.EARLIER_ANSWER)],
    ],
)
def test_where_no_retrieval_is_known_to_have_run_a_fact_is_only_doubted(sources):
    assert check("The old listing sits in the vault.", sources).verdict == "contested"


def test_what_the_user_stated_needs_no_source():
    told = "Shorten this. Our supplier in Tartu delivers timber on Mondays."

    assert check("The Tartu supplier delivers timber on Mondays.", [], told).passed


def test_a_workspace_is_evidence(tmp_path):
    assert check("The loader reads settings lazily.", [], workspace=Workspace(tmp_path)).passed
