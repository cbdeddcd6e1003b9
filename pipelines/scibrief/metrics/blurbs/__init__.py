"""Blurbs against their references: scores for each article, their aggregates, and the report."""
