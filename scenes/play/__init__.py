"""Playing a chat: who speaks next, and what each is asked."""
