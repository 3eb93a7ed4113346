"""A study of few items and many raters, whose gaps are tested over raters and samples and hold for its items."""
