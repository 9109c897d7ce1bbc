"""`kbcrawler extract`: saved pages as Markdown."""

from pathlib import Path

import click

from kbcrawler.cli.shared import json_option, print_json
from kbcrawler.terminal import say


@click.command("extract")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@json_option
def extract_command(files: tuple[str, ...], as_json: bool) -> None:
    """Print saved HTML pages as Markdown, each on its own."""
    from kbcrawler.content.decoding import decode_html
    from kbcrawler.content.model import Selectors, to_markdown
    from kbcrawler.content.standalone import extract_alone

    results = []
    for name in files:
        page = extract_alone(decode_html(Path(name).read_bytes()), "", Selectors())
        results.append({"source": name, "title": page.title, "markdown": to_markdown(page.blocks)})
    if as_json:
        print_json(results)
    else:
        say("\n\n---\n\n".join(result["markdown"] for result in results))
