"""What `estima ask`, `tell` and `show` share: a run whose trials travel in spreadsheets."""
