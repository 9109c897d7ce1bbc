"""All that a section's writer is given."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.text.lexicon import Lexicon


@dataclass(frozen=True)
class Sheet:
    company: str
    source: str
    facts: list[Fact]
    cues: Lexicon

    @cached_property
    def _by_kind(self) -> dict[str, list[Fact]]:
        return grouped(self.facts, lambda fact: fact.kind)

    def of(self, *kinds: Kind) -> list[Fact]:
        return [fact for kind in kinds for fact in self._by_kind.get(kind, ())]

    def sure(self, *kinds: Kind) -> list[Fact]:
        """Those that may be repeated elsewhere without their mark."""
        return [fact for fact in self.of(*kinds) if not fact.unconfirmed]


def grouped(facts: Iterable[Fact], key: Callable[[Fact], str]) -> dict[str, list[Fact]]:
    groups: dict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        groups[key(fact)].append(fact)
    return groups
