"""Summarizers built on a transformers encoder-decoder model."""
