"""Grounding checks for LlamaIndex."""
