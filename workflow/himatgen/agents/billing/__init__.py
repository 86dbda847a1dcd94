"""What model calls take and cost, and the cap on it."""
