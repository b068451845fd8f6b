"""Specialists for numbers."""
