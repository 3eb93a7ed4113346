"""Where raters differ: the queue of such items, a reviewer's rulings, and each rater's agreement with the rest."""
