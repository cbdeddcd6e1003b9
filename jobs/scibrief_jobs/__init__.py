"""The `scibrief` command: one thin module a subcommand."""
