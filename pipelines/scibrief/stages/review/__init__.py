"""Doubtful blurbs go to editors on a sheet, and their edits come back into the output."""
