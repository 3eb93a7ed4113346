"""Group chats with a hidden norm."""
