"""Looking after one install: its data folder, first sign-in, demo, backups and health."""
