"""The pages of fieldwork, for raters and in the console, and the address that takes Prolific's events."""
