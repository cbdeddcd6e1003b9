"""From the raw values of a record to the clean fields of an Article."""
