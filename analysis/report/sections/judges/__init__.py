"""The sections on a model as a judge."""
