"""Makes new crystals, from nothing or from others."""
