"""Telling which paper a reference names."""
