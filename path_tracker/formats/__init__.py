"""Files in, one type out. Each reader gives a Table, and `meaning` makes a Path of it."""
