"""Normal distributions over numbers."""
