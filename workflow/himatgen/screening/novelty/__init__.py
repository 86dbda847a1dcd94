"""Grades of novelty for structures that are not known. docs/reference/novelty.md explains them."""
