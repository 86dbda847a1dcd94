"""One module for each value of `references.source`."""
