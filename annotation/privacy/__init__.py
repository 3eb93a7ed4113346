"""Keeping erased data gone: from imports, from copies on the server and from what killed work leaves."""
