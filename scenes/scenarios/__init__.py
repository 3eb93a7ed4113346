"""What a chat is about: the taxonomy, and the scenarios drawn and written from it."""
