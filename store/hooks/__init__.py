"""Hooks: which ones guard a call, what they are shown, and the record of what they said."""
