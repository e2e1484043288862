"""Figures from plain arrays and functions. Each returns its matplotlib axes, and accepts `ax`."""
