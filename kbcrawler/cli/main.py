"""The `kbcrawler` command: finds a subcommand, and turns errors into one message."""

import sqlite3
from importlib import import_module
from typing import Any

import click

from kbcrawler import __version__
from kbcrawler.config.url_secrets import hide_secrets
from kbcrawler.errors import KbError
from kbcrawler.terminal import warn

# The commands under their headings in --help. Each has its module, which defines it as
# `<name>_command` and is imported only to run it, and a summary that fits in one line.
COMMANDS = {
    "Build a knowledge base": {
        "crawl": ("crawl", "Crawl a site, or refresh its knowledge base."),
        "rebuild": ("crawl", "Process the stored pages again, offline."),
        "status": ("deliver", "Show each site's version, last run and problems."),
        "validate": ("versions", "Check the chunks in chunks_index.json."),
    },
    "Review and undo changes": {
        "versions": ("versions", "List the stored versions."),
        "diff": ("versions", "Show what changed between two versions."),
        "rollback": ("versions", "Go back to an earlier version."),
        "accept": ("versions", "Publish a change that was rolled back."),
    },
    "Company document": {
        "synthesize": ("company", "Write knowledge_base.md again."),
        "audit": ("company", "Check knowledge_base.md against the site."),
    },
    "Search and answer": {
        "search": ("search", "Find the chunks that best match a question."),
        "ask": ("search", "Answer a question, with sources."),
        "index": ("search", "Build the search index ahead of the first search."),
        "eval": ("search", "Measure search with your own questions."),
        "gaps": ("owner", "List the questions that the bot could not answer."),
        "digest": ("owner", "Sum up changed facts, new gaps and stale pages."),
    },
    "Deliver and serve": {
        "export": ("deliver", "Write files to upload to a chatbot platform."),
        "sync": ("deliver", "Update a vector database."),
        "bot": ("bot", "Run a public chatbot, with a widget for the site."),
        "serve": ("serve", "Run a web interface and a JSON API."),
        "mcp": ("serve", "Run an MCP server for AI agents."),
    },
    "Other tools": {
        "extract": ("extract", "Convert saved HTML pages to Markdown."),
        "worker": ("serve", "Fetch pages for distributed crawls."),
    },
}
_KB_HELP = "KB is a crawl's output folder, the site's address, or its name in sites.toml."
_MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()}


class Commands(click.Group):
    """The group of subcommands, each loaded on first use."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the subcommands' names, without importing them."""
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import a subcommand, or return None if there is no such one."""
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"kbcrawler.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        if any(parameter.name in ("kb", "kbs") for parameter in command.params):
            command.epilog = _KB_HELP
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the subcommands into --help, in their groups."""
        width = max(map(len, _MODULES))
        for heading, group in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), line) for name, (_, line) in group.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand, and print an expected error as one message."""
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

    \b
    Start with:  kbcrawler crawl example.com
    Then:        kbcrawler ask example.com "What does it cost?"
    For more:    kbcrawler COMMAND --help
    """
