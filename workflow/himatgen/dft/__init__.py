"""The hand-off of chosen candidates to DFT."""
