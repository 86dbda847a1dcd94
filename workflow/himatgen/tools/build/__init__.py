"""Tools that start a new lineage. They are free."""
