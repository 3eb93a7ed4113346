"""One file for each `bystander` command, which Django finds by its name."""
