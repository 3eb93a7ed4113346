"""Writing a study in the console or through the API, where there is a text and an upload but no folder."""
