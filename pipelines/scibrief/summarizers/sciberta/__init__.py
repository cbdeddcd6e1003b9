"""SciBERTA (Chen et al. 2020, after Liu and Lapata 2019): a BERT encoder and a new Transformer decoder."""
