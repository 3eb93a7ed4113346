"""A model as a judge: its answers against reference labels, and its habits on pairs."""
