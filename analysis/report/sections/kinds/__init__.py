"""The sections on numbers, rankings, own options, display logic and scored scales."""
