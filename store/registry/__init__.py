"""Skills, agents, commands and instructions as assets: their import, their delivery, and product lines."""
