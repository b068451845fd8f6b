"""The guided search: a model of the objective picks among many candidates."""
