"""Rest points, continua, and proved verdicts on their stability."""
