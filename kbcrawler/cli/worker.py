"""`kbcrawler worker`."""

import click

from kbcrawler.cli.shared import settings_option
from kbcrawler.errors import UsageError


@click.command("worker")
@click.argument("redis_url", required=False)
@settings_option
def worker_command(redis_url: str | None, settings: dict[str, str]) -> None:
    """Fetch and render pages for every crawl that uses this Redis.

    REDIS_URL looks like redis://host:6379. If it has a password, set KB_REDIS_URL instead.
    """
    from kbcrawler.config.environment import environment
    from kbcrawler.distributed.address import read_address

    written = redis_url or settings.get("KB_REDIS_URL") or environment().get("KB_REDIS_URL")
    if not written:
        raise UsageError("Give the address of Redis, or set KB_REDIS_URL.")
    address = read_address(written, "of the worker")

    from kbcrawler.distributed.worker import work

    work(address, settings)
