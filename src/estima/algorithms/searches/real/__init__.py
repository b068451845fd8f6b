"""The default for real variables, and the searches that it is made of."""
