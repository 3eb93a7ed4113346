"""Reading what a model replied."""
