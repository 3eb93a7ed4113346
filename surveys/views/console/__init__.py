"""The console's pages on fieldwork, review, recruitment and translation."""
