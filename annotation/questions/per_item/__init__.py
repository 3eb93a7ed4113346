"""What a question takes from the item that it is about: its own options, and the sides of its pair."""
