"""From rows to figures, and to the notes and tables that present them."""
