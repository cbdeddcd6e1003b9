"""Cleaning, sentences, and chemistry tokens and names."""
