"""Where jobs and their workers run, and what they ask of a scheduler."""
