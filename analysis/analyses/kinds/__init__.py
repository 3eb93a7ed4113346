"""The figures of numbers, ordered answers, own options, display logic and scored scales."""
