"""The geometry of each chart. Places are percentages, so that text keeps its size at any width."""
