"""The console's pages for data on its way in and out."""
