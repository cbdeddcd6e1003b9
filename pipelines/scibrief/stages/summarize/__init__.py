"""The batch job: stage the input in a journal, summarize what is missing, publish, report."""
