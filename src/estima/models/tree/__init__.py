"""Distributions over expression trees."""
