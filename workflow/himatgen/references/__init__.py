"""Where known structures come from."""
