"""BERT encoders on the fast runtime."""
