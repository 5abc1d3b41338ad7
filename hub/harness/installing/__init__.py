"""Keeping exported files in a project or a home folder. `sync` chooses what, and `install` writes it."""
