"""Where raters come from and go back to, and who is to be paid, on any platform."""
