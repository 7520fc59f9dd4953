from tests.docs.shop import SHIPPING, shipping_reply
from tests.llamaindex_adapter.fakes import calls, model, query_engine


def find_invoice(customer: str) -> str:
    """Finds a customer's open invoice."""
    return "Invoice: INV-1042"


def issue_refund(invoice_id: str) -> str:
    """Refunds an invoice."""
    return "Refund issued."


def given():
    llm = model(shipping_reply)
    steps = calls("find_invoice", customer="Dana"), calls("issue_refund", invoice_id="INV-1042")
    return {
        "llm": llm,
        "engine": query_engine(llm, [SHIPPING]),
        "agent_llm": model(*steps, "I have issued the refund."),
        "find_invoice": find_invoice,
        "issue_refund": issue_refund,
    }
