"""The speed tricks, for code that runs many times on the same data."""
