"""A study's data on its way out: tables, the codebook and a data set to publish."""
