"""People signing in to the hub."""
