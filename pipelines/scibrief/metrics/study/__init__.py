"""A rating study by human judges: its design, and its scores."""
