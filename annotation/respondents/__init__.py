"""Who answered and what they said, for people and models alike, and whether they count."""
