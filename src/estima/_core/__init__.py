"""Errors, protocols, and the means to compile."""
