"""How alike crystals are."""
