"""Full texts in JATS and TEI: their sentences, their reference lists, and which sentence cites what."""
