"""The default for bits and categories: four searches around one record."""
