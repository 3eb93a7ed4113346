"""How much people agree with one another."""
