"""Everything that turns problems and figures into the files of a site."""
