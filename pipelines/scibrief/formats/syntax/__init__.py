"""Cutting a stream into records, so that damage to one costs no other."""
