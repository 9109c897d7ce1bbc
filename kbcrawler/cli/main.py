"""The `kbcrawler` command: finds a subcommand, and turns errors into one message."""

import sqlite3
from importlib import import_module
from typing import Any

import click

from kbcrawler import __version__
from kbcrawler.config.url_secrets import hide_secrets
from kbcrawler.errors import KbError
from kbcrawler.terminal import warn

# Each module has a click command under each name, with `_command` after it.
MODULES = {
    "crawl": ["crawl", "rebuild"],
    "extract": ["extract"],
    "versions": ["validate", "versions", "diff", "rollback", "accept"],
    "company": ["synthesize", "audit"],
    "search": ["index", "search", "ask", "eval"],
    "serve": ["serve", "mcp"],
    "deliver": ["export", "sync", "status"],
    "worker": ["worker"],
}
_HOMES = {name: module for module, names in MODULES.items() for name in names}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _HOMES:
            return None
        module = import_module(f"kbcrawler.cli.{_HOMES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough
        except (KbError, OSError, sqlite3.DatabaseError) as error:
            warn(f"Error: {hide_secrets(str(error))}")
            ctx.exit(error.exit_code if isinstance(error, KbError) else 1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Turn a website into a knowledge base.

    KB is a crawl's output folder, the site's address, or its name in sites.toml.
    """
