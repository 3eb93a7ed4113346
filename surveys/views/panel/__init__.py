"""The pages of a panel's raters, which are under their personal links."""
