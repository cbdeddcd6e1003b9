"""A rating study: blind sheets for judges, and the scores of the filled ones."""
