"""The methods that Estima is scored against. The recorded runs know each by its name."""
