"""Measure builds. Run `make bench`; docs/performance.md explains the figures."""
