"""Expert panels: named raters who are invited, share the items out, and come back to them."""
