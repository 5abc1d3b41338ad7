"""The MCP door: POST /mcp, stateless."""
