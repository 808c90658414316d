"""The build: plan, cache, share out and commit. Start at build.py."""
