"""Providers' secrets: written, sealed, and opened only on the way to their upstream."""
