"""Reading YAML as it was typed, with a line and advice for each fault."""
