"""The output folder. The tool owns the files that its manifest lists, never the folder."""
