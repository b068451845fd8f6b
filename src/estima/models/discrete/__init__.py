"""Distributions over bits, categories and subsets."""
