"""The doors (HTTP, MCP, command line), the operations behind them, and the wiring."""
