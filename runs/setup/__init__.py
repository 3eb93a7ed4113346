"""From a run's options to a stored run."""
