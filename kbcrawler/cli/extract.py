"""`kbcrawler extract`: saved pages as Markdown."""

import sys
from pathlib import Path

import click

from kbcrawler.cli.shared import json_option, print_json
from kbcrawler.errors import KbError, UsageError
from kbcrawler.terminal import say, warn


@click.command("extract")
@click.argument(
    "files",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    metavar="FILE...",
)
@click.option("--url", default="", help="The page's address, to complete its download links.")
@click.option("--content-selector", metavar="CSS", help="Read only what this matches.")
@click.option(
    "--remove-selector", metavar="CSS", multiple=True, help="Leave out what this matches."
)
@json_option
def extract_command(
    files: tuple[str, ...],
    url: str,
    content_selector: str | None,
    remove_selector: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print saved HTML pages as Markdown, each on its own. A FILE of - is standard input."""
    from kbcrawler.content.blocks import Selectors, to_markdown
    from kbcrawler.html.extraction import check_selectors
    from kbcrawler.refine.standalone import extract_alone

    selectors = Selectors(content_selector, remove_selector)
    check_selectors(selectors)
    results = []
    for name in files:
        page = extract_alone(_read(name), url, selectors)
        if not page.blocks:
            warn(f"{name} has no text. If scripts draw the page, crawl it, or save it once loaded.")
        results.append(
            {
                "source": name,
                "title": page.title,
                "markdown": to_markdown(page.blocks),
                "language": page.language,
                "published": page.published,
                "author": page.author,
            }
        )
    if as_json:
        print_json(results)
    elif len(results) == 1:
        say(results[0]["markdown"] or "")
    else:
        say(
            "\n\n---\n\n".join(
                f"<!-- SOURCE: {r['source']} -->\n\n{r['markdown']}" for r in results
            )
        )


def _read(name: str) -> str:
    from kbcrawler.content.decoding import decode_html

    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.") from error
    html = decode_html(data)
    if html.startswith("%PDF-") or html.count("\0", 0, 2000) > 4:
        raise KbError(f"{name} is not an HTML page. Save the page as HTML, in UTF-8.")
    return html
