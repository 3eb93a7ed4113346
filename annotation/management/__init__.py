"""This app's commands, and what they share."""
