"""Whether the subject broke the norm, and whether the personas played their parts."""
