"""Reads and writes structure files."""
