"""`scibrief link`."""
