"""Tools that search what is already known. They are free."""
