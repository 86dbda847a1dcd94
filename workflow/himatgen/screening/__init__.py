"""From submitted structures to verdicts: validity, hull, duplicates and novelty."""
