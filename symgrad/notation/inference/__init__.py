"""From syntax to nodes: what each name means, and which shapes fit."""
