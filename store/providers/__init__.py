"""Upstream servers as approved assets, and the catalog of their tools."""
