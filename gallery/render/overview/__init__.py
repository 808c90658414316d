"""The site-wide pages, charts and data files."""
