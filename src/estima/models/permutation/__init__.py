"""Distributions over orders."""
