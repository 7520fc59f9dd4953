from tests.langchain_adapter import kit


def issue_refund(order_id: str) -> str:
    """Refunds an order."""
    return "ok"


def given():
    wrong = kit.calls("issue_refund", order_id="A-1024")
    right = kit.calls("issue_refund", id="call-2", order_id="A-1042")
    return {"issue_refund": issue_refund, "llm": kit.model(wrong, right, "I've refunded A-1042.")}
