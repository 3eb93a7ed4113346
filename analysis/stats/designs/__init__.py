"""Statistics for two designs: the effects of an experiment's factors, and a poll's gaps on its own items."""
