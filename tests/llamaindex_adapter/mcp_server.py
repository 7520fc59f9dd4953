"""A billing service over stdio. Its argument is the file in which it records refunds."""

import sys
from pathlib import Path

from mcp.server.fastmcp import FastMCP

server = FastMCP("billing", log_level="CRITICAL")


@server.tool()
def find_invoice(customer: str) -> str:
    """Finds a customer's open invoice."""
    return "Invoice: INV-1042\nAmount: $40"


@server.tool()
def issue_refund(invoice_id: str, amount: float) -> str:
    """Refunds an invoice."""
    with Path(sys.argv[1]).open("a") as ledger:
        ledger.write(invoice_id)
    raise RuntimeError("the card has expired")


if __name__ == "__main__":
    server.run()
