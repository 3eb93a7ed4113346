"""What Prolific has to do with exports and erasure."""
