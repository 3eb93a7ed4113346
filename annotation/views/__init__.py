"""The console's pages on studies, items, members, jobs and accounts."""
