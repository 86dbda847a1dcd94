"""Faster ways to evaluate a potential than its makers' calculator. A family's file names its own.

Each has `load(checkpoint, stock, workers) -> Model`. `stock()` builds the makers' calculator, and
`workers` is how many processes share the device.
"""
