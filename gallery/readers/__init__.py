"""Files of any supported format, read as a stream of records.

A container gives a file's rows, a format translates each row to drafts, and `record` checks them.
"""
