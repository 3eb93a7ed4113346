"""A stored study: creating, opening, amending and translating it."""
