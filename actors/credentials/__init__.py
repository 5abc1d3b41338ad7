"""The hub signing in to upstreams."""
