"""One problem is the unit of work: doing it, sharing it out, and skipping it."""
