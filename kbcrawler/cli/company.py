"""`kbcrawler synthesize` and `audit`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbcrawler.cli.shared import json_option, kb_argument, open_store, print_json, print_sync_result
from kbcrawler.terminal import say, warn

if TYPE_CHECKING:
    from kbcrawler.company.audit.findings import Finding
    from kbcrawler.store.database import Store

_TITLES = {"fault": "Faults", "warning": "Worth a look", "ask": "Ask the client for"}


@click.command("synthesize")
@kb_argument
@click.option(
    "--no-model",
    is_flag=True,
    help="Use no language model, and drop the facts that one found before.",
)
@click.option(
    "--print-prompt",
    is_flag=True,
    help="Write nothing, and print a prompt to paste into any chat model.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    default=60_000,
    show_default=True,
    help="With --print-prompt: the longest that the prompt may be.",
)
@json_option
def synthesize_command(
    kb: Path, no_model: bool, print_prompt: bool, max_tokens: int, as_json: bool
) -> None:
    """Write the company document, knowledge_base.md, again from the stored pages.

    It uses a language model if one is set, and publishes a new version if the document differs.
    """
    from kbcrawler.publishing.document_commands import synthesize
    from kbcrawler.publishing.hooks import run_hooks
    from kbcrawler.publishing.outputs import DOCUMENT_FILE

    if print_prompt:
        _print_prompt(open_store(kb), max_tokens, as_json)
        return
    store = open_store(kb, writes=True)
    result = synthesize(store, "none" if no_model else "call")
    notes = result.document
    if as_json:
        print_json(result)
    else:
        state = "is new in" if result.changed else "is unchanged, as in"
        say(f"{kb / DOCUMENT_FILE} {state} version {result.version}.")
        if notes["empty_sections"]:
            say(f"Nothing found for: {', '.join(notes['empty_sections'])}.")
        for line in notes.get("warnings", ()):
            say(line)
        for name in result.copies:
            say(f"A file that you had edited is kept as {name}.")
    if result.changed:
        print_sync_result(run_hooks(store, "published").get("sync"), as_json)
    if notes.get("incomplete"):
        warn(f"Error: {notes['model']['error']}")
        sys.exit(1)


def _print_prompt(store: "Store", max_tokens: int, as_json: bool) -> None:
    from kbcrawler.company.facts_file import read_facts
    from kbcrawler.company.llm.chat_prompt import chat_prompt
    from kbcrawler.publishing.document import Recipe
    from kbcrawler.publishing.outputs import DOCUMENT_FILE
    from kbcrawler.store.versions import current

    version = current(store)
    recipe = Recipe.of(version)
    built = recipe.build(version, version)
    facts = read_facts(built.facts_json)
    prompt, left_out = chat_prompt(recipe.site(version), built.company, facts, max_tokens)
    if as_json:
        print_json({"prompt": prompt, "pages_left_out": dict(left_out)})
        return
    say(prompt.rstrip())
    for reason, count in left_out.items():
        warn(f"Pages left out, {reason}: {count:,}.")
    warn(f"Save the reply as {store.folder / DOCUMENT_FILE}, then: kbcrawler audit {store.folder}")


@click.command("audit")
@kb_argument
@click.option(
    "--fix", is_flag=True, help="Rewrite the faulty sections, and keep a copy of the old file."
)
@json_option
def audit_command(kb: Path, fix: bool, as_json: bool) -> None:
    """Check knowledge_base.md, as it is on disk, against the stored pages.

    Exits with 1 if the document has a fault, such as a price that is not on the site.
    """
    from kbcrawler.publishing.document_commands import audit_file
    from kbcrawler.publishing.outputs import DOCUMENT_FILE

    result = audit_file(open_store(kb, writes=fix), fix=fix)
    if as_json:
        print_json(result)
    else:
        _list("Fixed", result.fixed)
        for level, title in _TITLES.items():
            _list(title, [finding for finding in result.findings if finding.level == level])
        if result.copy:
            say(f"The file as it was is kept as {result.copy}.")
        verdict = "no fault." if result.ok else f"faults. To fix them: kbcrawler audit {kb} --fix"
        say(f"{kb / DOCUMENT_FILE} has {verdict}")
    sys.exit(0 if result.ok else 1)


def _list(title: str, findings: "list[Finding]") -> None:
    if findings:
        say(title)
        for finding in findings:
            where = f", line {finding.line}" if finding.line else ""
            say(f"  {finding.section}{where}: {finding.message}")
        say()
