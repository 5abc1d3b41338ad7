"""The hub as an MCP client, over a child's pipes or streamable HTTP: sessions, drift and masking."""
