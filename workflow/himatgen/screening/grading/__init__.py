"""Grades of novelty for structures that are not known. docs/novelty.md explains them."""
