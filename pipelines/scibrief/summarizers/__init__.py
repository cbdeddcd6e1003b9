"""One module or folder a method, behind one Summarizer interface."""
