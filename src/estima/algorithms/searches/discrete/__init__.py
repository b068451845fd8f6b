"""Specialists for bits and categories."""
