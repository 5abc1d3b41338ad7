"""Keeping a data folder for years: backups, restoring, verifying, and freeing space."""
