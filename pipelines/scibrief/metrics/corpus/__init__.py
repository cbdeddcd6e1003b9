"""The statistics of a corpus, as Chen et al. (2020) give them for RSCSum."""
