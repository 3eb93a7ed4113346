"""Running every analysis, and the table of figures that results.csv holds."""
