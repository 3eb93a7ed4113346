"""Withdrawal, erasure and the retention date: how a person's data leaves a study."""
