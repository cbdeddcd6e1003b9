"""The page at `/`, where an editor tries the models. Its routes are its own, and no part of the API."""
