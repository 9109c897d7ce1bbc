"""`kbcrawler gaps` and `kbcrawler digest`."""

from pathlib import Path

import click

from kbcrawler.cli.shared import json_option, kb_argument, open_store, print_json
from kbcrawler.errors import UsageError
from kbcrawler.terminal import say

# How many of a gap's other wordings the table shows.
_SHOWN_WORDINGS = 3


@click.command("gaps")
@kb_argument
@json_option
def gaps_command(kb: Path, as_json: bool) -> None:
    """List the questions that the bot declined or that visitors marked unhelpful.

    They are grouped by meaning, the most asked first. Answered and dismissed ones are left out.
    """
    from kbcrawler.owner.gaps import open_gaps
    from kbcrawler.text.normalize import tidy

    open_store(kb)
    gaps = open_gaps(kb)
    if as_json:
        print_json(gaps)
        return
    say("Asked  Unhelpful  Last        Question" if gaps else "There are no open gaps.")
    for gap in gaps:
        say(f"{gap.count:>5,}  {gap.unhelpful:>9,}  {gap.last[:10]}  {tidy(gap.question)}")
        for wording in gap.wordings[:_SHOWN_WORDINGS]:
            say(f"{'':32}{tidy(wording)}")


@click.command("digest")
@kb_argument
@click.option("--send", is_flag=True, help="Post it to the site's webhook, and start the next one.")
@json_option
def digest_command(kb: Path, send: bool, as_json: bool) -> None:
    """Show the facts that changed and the new gaps since the last digest, and the stale pages."""
    from kbcrawler.owner.reports import make_digest, send_digest
    from kbcrawler.publishing.hooks import Hooks

    store = open_store(kb, writes=send)
    if not send:
        digest = make_digest(kb)
    elif webhook := Hooks.of_store(store).webhook:
        digest = send_digest(kb, webhook)
    else:
        raise UsageError(f"{kb} has no `webhook` in sites.toml to send the digest to.")
    if as_json:
        print_json(digest)
    else:
        say(str(digest))
