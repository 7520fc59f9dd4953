"""Names, quotations, citations, links, refusals and bluffs."""
