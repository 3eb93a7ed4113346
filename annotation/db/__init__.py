"""Ways of reading and writing the database that keep raters from waiting."""
