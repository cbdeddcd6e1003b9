"""Beam search, its constraints, and the fast Transformer runtime."""
