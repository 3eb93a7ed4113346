"""What the console pages of every app share: access, and guards on forms."""
