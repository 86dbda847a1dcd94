"""What others have published: synthesis recipes and papers, from files or services."""
