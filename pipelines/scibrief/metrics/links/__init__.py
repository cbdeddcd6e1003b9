"""Scores and reports of linkers."""
