"""Cited papers and their citances: Paper JSON, and the folders of the CL-SciSumm corpus."""
