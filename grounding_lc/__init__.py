"""Grounding checks for LangChain."""
