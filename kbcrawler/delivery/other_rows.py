"""Rows that other knowledge bases of the same site have in a collection.

They may be those of a folder that was deleted, with prices that a bot must no longer find. They may
also be those of a second knowledge base that is in use. The rows do not tell which.
"""

from dataclasses import dataclass

from kbcrawler.delivery.collection import Collection
from kbcrawler.delivery.sync_state import SyncState
from kbcrawler.errors import KbError

_ADVICE = (
    "Run `kbcrawler sync KB TARGET` once with --replace if this knowledge base takes their place, "
    "with --keep-others if they are still in use, or with --drop {kb}"
)


@dataclass(frozen=True)
class Choice:
    """What the user asked for: to `drop` one id's rows, or to `replace` or `keep` the unknown."""

    drop: str | None = None
    replace: bool = False
    keep: bool = False


def settle(
    collection: Collection, target: str, site: str, state: SyncState, choice: Choice, is_first: bool
) -> str:
    """Decide which other rows go, and put that in `state`. Returns a note on undecided ones.

    Raises KbError instead of adding a knowledge base's first rows beside undecided ones.
    """
    others = collection.other_kbs(_spellings(site), state.kb)
    dropped = set(state.dropping.get(target, ())) if not choice.keep else set()
    dropped |= {choice.drop} if choice.drop else set()
    unknown = others - dropped
    if unknown:
        unknown -= state.others_in_use()
    note = ""
    if choice.replace:
        dropped |= unknown
    elif choice.keep:
        state.kept |= dict.fromkeys(unknown, "")
    elif unknown:
        ids = sorted(unknown)
        found = f"rows of {site} from another knowledge base ({', '.join(ids)})"
        risk = f"A bot may find outdated text in them. {_ADVICE.format(kb=ids[0])}"
        if is_first:
            raise KbError(f"the collection has {found}, so nothing was written. {risk}")
        note = f"The collection also has {found}. {risk}"
    state.dropping[target] = sorted(dropped)
    return note


def _spellings(site: str) -> list[str]:
    """List a start URL with either scheme, and with and without `www`."""
    rest = site.partition("://")[2].removeprefix("www.")
    variants = (f"{scheme}://{www}{rest}" for scheme in ("https", "http") for www in ("", "www."))
    return list(dict.fromkeys([site, *variants]))
