"""The pages of fieldwork: the raters' own, and the console's."""
