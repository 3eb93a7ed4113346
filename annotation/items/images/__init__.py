"""Items' images: where they come from, how they are cleaned, and how they are stored and served."""
