"""Which field fills which role, and what its value means."""
