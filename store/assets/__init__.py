"""Governed things, their immutable revisions, and the change sets that approve them."""
