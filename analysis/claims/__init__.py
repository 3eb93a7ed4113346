"""What a comparison may claim, and the caveats that limit it."""
