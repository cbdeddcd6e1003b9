"""Several models side by side on articles that have reference summaries."""
