"""What a sweep needs besides Ray: its config, its folds, and its choice among trials."""
