"""Of a model's verified facts, those that add to the copied ones or improve on them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from kbcrawler.company.facts import SERVICE_PARTS, Fact, Kind, Rank
from kbcrawler.text.money import money_pattern
from kbcrawler.text.normalize import fold, numbers
from kbcrawler.text.words import stems, word_count

_MOST_NOTES = 30
_ENOUGH_OVERVIEW_WORDS = 30
_FROM_POSTS = (Kind.NOTE, Kind.CASE_STUDY)


def choose(written: list[Fact], copied: list[Fact]) -> list[Fact]:
    """`written` is in the order of its pages. Choosing again from the result changes nothing."""
    written = [f for f in written if f.rank is not Rank.POST or f.kind in _FROM_POSTS]
    new, old = _grouped(written, lambda f: f.kind), _grouped(copied, lambda f: f.kind)
    known = [fact for kind in (Kind.NOTE, Kind.PRICING_NOTE) for fact in old[kind]]
    hours = new.pop(Kind.OFFICE_HOURS, [])
    return [
        *_overview(new.pop(Kind.OVERVIEW, []), old[Kind.OVERVIEW]),
        *_services(written, copied),
        *_steps(new.pop(Kind.STEP, []), old[Kind.STEP]),
        *_prices(new.pop(Kind.PRICE, []), old[Kind.PRICE]),
        *_people(new.pop(Kind.PERSON, []), old[Kind.PERSON]),
        *_unsaid(new.pop(Kind.PRICING_NOTE, []), known),
        *_unsaid(new.pop(Kind.NOTE, []), known)[:_MOST_NOTES],
        *([] if old[Kind.OFFICE_HOURS] else _unsaid(hours, [])),
        *(f for f in written if f.kind in new and f.kind not in {Kind.SERVICE, *SERVICE_PARTS}),
    ]


def _grouped(facts: Iterable[Fact], key: Callable[[Fact], Hashable]) -> dict[Hashable, list[Fact]]:
    groups: dict[Hashable, list[Fact]] = defaultdict(list)
    for fact in facts:
        groups[key(fact)].append(fact)
    return groups


def _unsaid(facts: list[Fact], said: list[Fact]) -> list[Fact]:
    """Without those that say again what an earlier one says."""
    kept, earlier = [], [stems(fact.value) | numbers(fact.value) for fact in said]
    for fact in facts:
        words = stems(fact.value) | numbers(fact.value)
        if all(len(words & other) < 0.8 * len(words) for other in earlier):
            kept.append(fact)
            earlier.append(words)
    return kept


def _overview(written: list[Fact], copied: list[Fact]) -> list[Fact]:
    """A scrap does not replace a whole overview."""
    written = _unsaid(written, [])
    length, before = (sum(word_count(f.value) for f in facts) for facts in (written, copied))
    return written if length >= min(_ENOUGH_OVERVIEW_WORDS, before / 2) else []


def _services(written: list[Fact], copied: list[Fact]) -> list[Fact]:
    """Each part of a service comes from its own page, or from the one that says most of it."""
    facts = [f for f in written if f.kind is Kind.SERVICE or f.kind in SERVICE_PARTS]
    before = Counter(fold(f.subject) for f in copied if f.kind is Kind.SERVICE_ITEM)
    own = {fold(f.subject): f.source for f in copied if f.kind is Kind.SERVICE and f.value}
    chosen = []
    for name, about in _grouped(facts, lambda fact: fold(fact.subject)).items():
        weights = Counter(fact.source for fact in about if fact.value)
        weights[own.get(str(name), "")] += len(about)
        for kind in (Kind.SERVICE, *sorted(SERVICE_PARTS)):
            pages = _grouped((f for f in about if f.kind is kind), lambda fact: fact.source)
            best = max(pages.values(), key=lambda page: _worth(page, weights), default=[])
            if kind is not Kind.SERVICE_ITEM:
                chosen += best[:1]
            elif 2 * len(best) > before[str(name)]:
                chosen += best
    return chosen


def _worth(page: list[Fact], weights: Counter[str]) -> tuple[bool, int]:
    return bool(page[0].value), weights[page[0].source]


def _steps(written: list[Fact], copied: list[Fact]) -> list[Fact]:
    """A model's processes replace all the copied ones, so they must be no fewer steps."""
    processes: dict[str, list[Fact]] = {}
    for steps in _grouped(written, lambda fact: (fact.source, fact.group)).values():
        names = {fold(step.subject or step.value) for step in steps}
        known = {fold(s.subject or s.value) for process in processes.values() for s in process}
        if len(steps) > 1 and not names <= known:
            processes.setdefault(fold(steps[0].group), steps)
    steps = [step for process in processes.values() for step in process]
    return steps if len(steps) >= len(copied) else []


def _prices(written: list[Fact], copied: list[Fact]) -> list[Fact]:
    """Code reads a price list's layout, which a model does not see. Its prices come first."""

    def sums(fact: Fact) -> set[tuple[str, str]]:
        found = money_pattern().findall(f"{fact.value} ; {fact.detail}")
        return {(fact.source, number) for text in found for number in numbers(text)}

    names = {fold(fact.subject) for fact in copied}
    taken = {entry for fact in copied for entry in sums(fact)}
    return [f for f in written if fold(f.subject) not in names and not sums(f) & taken]


def _people(written: list[Fact], copied: list[Fact]) -> list[Fact]:
    """Ann Lee is the Dr Ann Lee who is listed already."""
    names = [set(fold(fact.subject).split()) for fact in copied]

    def is_respelled(name: set[str]) -> bool:
        return name not in names and any(name < other or other < name for other in names)

    return [fact for fact in written if not is_respelled(set(fold(fact.subject).split()))]
