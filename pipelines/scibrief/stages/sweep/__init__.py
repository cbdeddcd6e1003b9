"""`scibrief sweep`."""
