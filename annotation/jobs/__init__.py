"""Long work, such as an import or a report, which a worker does while a page shows its progress."""
