from tests.docs.shop import SHIPPING, shipping_reply
from tests.llamaindex_adapter.fakes import model, query_engine


def given():
    llm = model(shipping_reply)
    return {"llm": llm, "engine": query_engine(llm, [SHIPPING])}
