"""Games: payoff tables, the online setting, a catalog, and files."""
