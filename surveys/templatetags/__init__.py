"""Tags and filters for this app's templates."""
