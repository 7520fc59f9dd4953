"""The numbers of the evidence, and what follows from them."""
