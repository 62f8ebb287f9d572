"""Solution concepts: what can be said of a game without choosing a dynamic."""
