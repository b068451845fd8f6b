"""The published algorithms, each as its authors gave it."""
