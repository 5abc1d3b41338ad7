"""Pointing a harness at the hub's MCP endpoint. It starts in `connect`."""
