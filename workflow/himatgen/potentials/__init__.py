"""Interatomic potentials in worker processes, relaxation and its cache."""
