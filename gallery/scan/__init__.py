"""Where a text's code, formulas and paragraphs are. Nothing here typesets them."""
