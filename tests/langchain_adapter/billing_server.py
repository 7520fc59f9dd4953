"""An MCP server over stdio, which logs each refund to the file that it is given."""

import sys
from pathlib import Path

from mcp.server.fastmcp import FastMCP

server = FastMCP("billing", log_level="ERROR")


@server.tool()
def list_invoices() -> str:
    """List the customer's invoices."""
    return "INV-1042: $40, paid\nINV-1043: $25, disputed"


@server.tool()
def issue_refund(invoice_id: str, amount: float) -> str:
    """Refund an invoice."""
    if invoice_id == "INV-1043":
        raise ValueError("a disputed invoice is locked")
    with Path(sys.argv[1]).open("a") as log:
        log.write(f"{invoice_id}\n")
    return "done"


if __name__ == "__main__":
    server.run()
