"""What a person or a judge has said of a sample, pinned by its hash."""
