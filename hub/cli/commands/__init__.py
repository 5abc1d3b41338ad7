"""The commands, one subject a module."""
