"""From arguments and gallery.toml to Inputs and Options."""
