"""Tools that draw on the relaxation budget."""
