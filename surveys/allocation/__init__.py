"""Which rater gets which items, and how well each item is covered."""
