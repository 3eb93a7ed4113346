"""Adding ratings that were collected elsewhere to a study, and undoing that."""
