"""The groups that several modules add commands to."""

import click

task = click.Group("task", help="Look at one task, or act on it.")
provider = click.Group("provider", help="Register and manage upstream MCP servers.")
