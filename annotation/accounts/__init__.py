"""People who use the console: their roles in studies, signing in, and API tokens."""
