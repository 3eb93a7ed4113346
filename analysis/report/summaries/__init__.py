"""The report's first screen, for each kind of study. Each takes the `ReportContext`, and gives a `Summary` or None."""
