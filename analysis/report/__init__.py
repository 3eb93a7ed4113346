"""The report: building it, keeping it, and what its sections draw on."""
