"""Tools that examine one structure without a potential. They are free."""
