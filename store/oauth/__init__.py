"""The clients, codes and refresh tokens of the hub as an OAuth authorization server."""
