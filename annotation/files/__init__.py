"""Readers and writers of the files that researchers bring and take away. None of them writes to the database."""
