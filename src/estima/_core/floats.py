"""Bounds that keep arithmetic on costs within the range of a float."""

LARGEST_COST = 1e150
"""Its square still fits a float."""
TINY = 1e-300
"""Keeps a divisor above 0, and is lost in the rounding of any usual number."""
EXACT_LIMIT = 2.0**53
"""Up to here, a float holds every whole number."""
