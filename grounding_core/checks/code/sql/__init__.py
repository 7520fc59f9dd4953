"""SQL that an answer writes."""
