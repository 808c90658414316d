"""Reading and comparing numbers, units and expressions."""
