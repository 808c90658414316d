"""Arguments, and what each command prints."""
