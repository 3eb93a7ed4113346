"""From a scenes run's options to its estimate and a stored run."""
