"""The `estima` command with all its subcommands, for Typer's `CliRunner`."""

from estima.cli import COMMANDS, build_app

app = build_app(COMMANDS)
