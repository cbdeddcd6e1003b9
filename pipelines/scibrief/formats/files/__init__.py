"""From the names that a user gives to streams of bytes and text."""
