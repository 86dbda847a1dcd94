"""Tools that write to other domains. They are free."""
