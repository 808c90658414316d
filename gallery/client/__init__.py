"""What asks a model, and writes the answers to files. A build never imports it."""
