"""Comparing people and models: statistics, result tables, charts and the report."""

import os

import bystander_moves  # noqa: F401

# The matrices here are small, and a report runs in two processes. More threads than that only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
