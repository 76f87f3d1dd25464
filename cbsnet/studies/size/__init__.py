"""How the time and memory of each command grow with its input."""
