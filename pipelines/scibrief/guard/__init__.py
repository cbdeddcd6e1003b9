"""What a blurb may say: only the names, numbers and claims of its article."""
