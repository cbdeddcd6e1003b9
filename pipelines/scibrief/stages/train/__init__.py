"""Training on Ray: Data tokenizes the corpus and cuts its shards, and Train runs the workers."""
