"""Bots: an approved skill that a trigger runs as its owner, and where the results go."""
