"""Orbits of a flow, in floating point."""
