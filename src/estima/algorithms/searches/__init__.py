"""The searches that the default is made of."""
