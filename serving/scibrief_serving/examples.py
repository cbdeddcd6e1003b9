"""Invented requests, for the API's documentation and for checking that a model answers."""

ARTICLE = {
    "id": "example-1",
    "title": "Ethanol from CO<sub>2</sub> on nitrogen-doped Cu<sub>2</sub>O",
    "abstract": (
        "Copper turns CO<sub>2</sub> into a mixture of products that is costly to separate. We annealed "
        "Cu<sub>2</sub>O nanocubes in NH<sub>3</sub> to dope them with nitrogen. The doped catalyst converts "
        "CO<sub>2</sub> to ethanol with a Faradaic efficiency of 61%. Raman spectra show that nitrogen keeps "
        "Cu<sup>+</sup> at the surface. No activity was lost in 120 h."
    ),
}
PAPER = {
    "id": "example-paper",
    "title": "Reading Damaged Scans with a Character Lattice",
    "text": (
        "Publishers hold a century of journals as images of pages. We keep the recogniser's alternatives in "
        "a character lattice. The lattice is rescored with a language model of chemical names. This lowers "
        "the word error rate from 14.2% to 5.9%."
    ),
    "citances": [{"id": "1", "text": "Okafor and Lind (2019) report a word error rate of 5.9%."}],
}
