"""The report on scenes, its figures, and episodes as plain data."""
