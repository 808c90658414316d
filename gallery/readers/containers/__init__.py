"""Bytes to rows: JSON, CSV, Parquet and ZIP."""
