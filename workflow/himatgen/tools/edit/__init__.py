"""Tools that make a child of a structure. They are free."""
