"""How an option is declared, and how its flag, its form field and its key in the API derive from that."""
