"""Learning in discrete time."""
