"""Regularizers ``h(x) = sum of theta(x_a)`` and their choice maps."""
