"""Plans a run, starts its jobs and watches them."""
