"""The folder that ingest writes."""
