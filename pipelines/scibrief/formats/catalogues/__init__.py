"""One reader a format of catalogue."""
