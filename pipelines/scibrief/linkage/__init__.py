"""Which sentences of a paper each of its citances refers to, and with what facet."""
