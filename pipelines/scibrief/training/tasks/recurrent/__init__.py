"""Training PGN, PGN-E and RL-EA."""
