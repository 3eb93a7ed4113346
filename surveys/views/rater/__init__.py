"""The pages that a rater sees."""
