"""A reviewer's decisions on who counts, and the evidence for them."""
