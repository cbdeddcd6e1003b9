"""Jobs that survive the death of any process. Nothing here knows what the records are.

Ray Data's own `CheckpointConfig` records which ids have reached a `write_*` sink, and on a restart
reads the whole input again to filter them out. That leaves out what these jobs promise: a total to
show progress against, one file in input order, a refusal when input or settings have changed, and an
end to the retries of a record that kills its worker. So a job keeps a journal instead.
"""
