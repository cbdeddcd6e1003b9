"""The recurrent summarizers, which read whole words and can copy them: PGN, PGN-E and RL-EA."""
