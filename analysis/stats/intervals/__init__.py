"""Confidence intervals: a bootstrap over scenarios, widened by a jackknife over raters."""
