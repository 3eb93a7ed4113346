"""A study's questions as they are put, and the variables that hold their answers."""
