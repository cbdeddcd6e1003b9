"""TextRank on word vectors."""
