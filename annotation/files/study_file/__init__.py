"""Reading a study file with its items and translations, and finding its faults."""
