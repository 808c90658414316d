"""Files of any supported format, read as a stream of records.

A container (`json_file`, `table`, `parquet`, `inspect_archive`) gives a file's rows. A format
(`formats/`, or else `generic`) translates each row to drafts. `record` checks their values.
"""
