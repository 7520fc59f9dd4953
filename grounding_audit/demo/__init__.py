"""The chain and the documents behind `grounding demo`."""
