"""Finds every place where a site names a person, with the signs of that place."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from statistics import fmean

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.emails import is_foreign_email
from kbcrawler.company.finders.person_cards import (
    CONTACT_DETAIL,
    SEPARATOR,
    Card,
    ends_with_role,
    find_cards,
    is_qualification,
    is_role_text,
)
from kbcrawler.company.finders.person_names import (
    HAN_NAME,
    ORDINARY,
    is_known_name,
    name_words,
    person_name,
    plain_name,
    word_score,
)
from kbcrawler.company.finders.person_sentences import (
    Phrase,
    company_words,
    find_phrases,
    is_about_a,
    last_phrase,
    names_a,
)
from kbcrawler.company.finders.person_signs import OUTSIDERS, OWN_PAGES, Mention, Sign, Signs, Spot
from kbcrawler.company.finders.places import own_lines
from kbcrawler.company.finders.samples import PLACEHOLDER_EMAIL
from kbcrawler.company.finders.structured_data import nested, organizations
from kbcrawler.company.finders.ties import is_tied
from kbcrawler.company.reading.outline import is_action, is_testimonial, marked, titled, unbulleted
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.records import TITLE_WORDS
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import CAPITAL, digits, fold, has_phrase, strip_accents
from kbcrawler.text.sentences import ends_sentence, sentences
from kbcrawler.text.words import word_count

# How a Japanese name is read, which may stand where a role would.
_FURIGANA = re.compile("[ぁ-ゖ ]+")
# A bullet before a label, and a space before its colon in a script without spaces.
_BEFORE_LABEL = re.compile(r"^\W+| (?=：)")
_YEARS = re.compile(r"(?<![\d-])\b(19\d\d) ?[-–—] ?((?:19|20)\d\d)\b(?!-)")
# Fewer years than this may be a career that goes on.
_LIFE_YEARS = 55
# A teaser's end, or a rule drawn with one character.
_SCRAP = re.compile(r"(?:\.\.\.|…)$|([^\d ])\1{4}")
_MOTTO_WORDS, _LABEL_WORDS, _BACKGROUND_WORDS = 3, 3, 60
# So many of a page's lines and pictures are searched for names, and of its last lines.
_MOST_LINES, _MOST_PICTURES, _FOOTER_LINES = 250, 60, 40
# Each name is read against its whole sentence and paragraph, so these bound the time.
_MOST_SENTENCES, _SENTENCE_LENGTH = 25, 700
# A company says whose it is in the first lines of its legal notice.
_LEGAL_LINES = 6
# In words: up to this, a line with a name is a caption.
_SHORT_SENTENCE = TITLE_WORDS // 3
# A legal notice goes on from its officers to the editor and the web designer.
_OFFICER_LINES = 4
# In lines: the start of a card, which says whose it is, and a name with its address and e-mail.
_CARD_LINES, _CONTACT_LINES = 4, 6


def find_mentions(site: Site, company: str, contacts: list[Fact]) -> list[Mention]:
    """Find the names in cards, running text, titles, pictures, footers and structured data."""
    own = [*site.about(*OWN_PAGES), *(site.open(x) for y in OWN_PAGES for x in site.in_menu(y))]
    profiles = [site.open(x) for topics, below in site.folders if "team" in topics for x in below]
    emails = {x.value for x in contacts if x.kind is Kind.EMAIL}
    # If no address bears the company's name, it uses another domain, which is then not foreign.
    emails = emails if all(is_foreign_email(x, company) for x in emails) else set()
    found: list[Mention] = []
    seen: set[str] = set()
    for reading in {x.url: x for x in (*own, *site.pages, *profiles)}.values():
        name = person_name(site.name_of(reading).partition(",")[0], site.cues)
        is_below_team = reading in profiles or bool(
            name and is_known_name(name, site.cues) and marked(reading, "team", site.cues)
        )
        is_profile = bool(name) and is_below_team and reading is not site.home
        page = _Page(reading, site, company, emails, is_profile)
        is_offer = reading.topics or "services" in site.folder_topics(reading.page)
        if reading in own or reading in profiles or not is_offer:
            found += page.listed()
        elif page.has_team:
            found += [x for x in page.listed() if x.signs[Sign.TEAM_SECTION]]
        if reading in own or page.is_profile or site.is_in_menu(reading.page):
            found += [*page.officers(), *page.in_markup()]
        found += page.in_sentences(seen)
    return found


class _Page:
    """Finds the mentions on one page. `emails` are the company's own."""

    def __init__(
        self, reading: Reading, site: Site, company: str, emails: set[str], is_profile: bool
    ) -> None:
        self.reading, self.site, self.company, self.cues = reading, site, company, site.cues
        self.emails, self.is_profile = emails, is_profile
        self._cards: dict[Line, Mention] = {}
        # The lines of a theme's sample cards, which are not read again as sentences.
        self._samples: set[Line] = set()

    @cached_property
    def _team(self) -> set[Line]:
        """The lines that the page itself says are about the team."""
        reading, cues = self.reading, self.cues
        if self.is_profile:
            return set()  # the other names in a biography are posts held, and teachers
        if "team" in reading.topics:
            return set(reading.content)
        sections = [
            x
            for title, x in titled(reading, "team_title", cues)
            if title.is_title or reading.topics
        ]
        roles = titled(reading, "role", cues) if reading.topics else ()
        sections += [section for x, section in roles if x.level and cues.equals("role", x.text)]
        if "imprint" in reading.topics:
            sections = [section[:_OFFICER_LINES] for section in sections]
        return {line for section in (*sections, *marked(reading, "team", cues)) for line in section}

    @property
    def has_team(self) -> bool:
        """Whether the page says that a part of it is about the team."""
        return bool(self._team)

    @cached_property
    def _praise(self) -> set[Line]:
        def goes_on(line: Line) -> bool:
            return not (line.level and self.cues.equals("contact", line.text))

        sections = titled(self.reading, "reviews_title", self.cues)
        return {x for _, lines in sections for x in takewhile(goes_on, lines)}

    @cached_property
    def _name(self) -> str:
        return fold(strip_accents(self.site.name_of(self.reading)))

    @cached_property
    def _words(self) -> set[str]:
        return {word for line in self.reading.content for word in re.findall(r"\w+", line.text)}

    @cached_property
    def _others(self) -> set[Line]:
        """The lines in which a contact page or a legal notice tells of another party."""
        is_legal = not self.reading.topics.isdisjoint(("imprint", "contact"))
        lines = self.reading.content if is_legal else []
        # `own_lines` also leaves out all preformatted text, which need be no one else's.
        plain = {x for x in lines if x.role != "pre"}
        return plain.difference(own_lines(lines, self.site, self.company))

    def _place(self, line: Line | None, name: str) -> Signs:
        topics = self.reading.topics
        below = self.reading.lines[line.index : line.index + _CONTACT_LINES] if line else []
        emails = [x for other in below for x in EMAIL.findall(other.text)][:1]
        is_team = line in self._team
        box = line.box if line else None
        is_frame = _is_in_frame(line)
        is_short = line is not None and line.words <= TITLE_WORDS / 2
        is_foreign = any(is_foreign_email(x, self.company) and x not in self.emails for x in emails)
        above = self.reading.lines[max(0, line.index - 1)].text if line else ""
        lead_in = line.text.partition(name)[0][-40:] or above[-40:] if line else ""
        # Whatever a footer says was done "by" someone was done to the website.
        is_by = is_frame and self.cues.equals("passive", "".join(lead_in.split()[-1:]))
        is_long_caption = box is not None and box.tag == "figcaption" and box.end - box.start > 2
        is_titled = plain_name(name, self.cues) in self._name
        opens_notice = "imprint" in topics and line in self.reading.content[:_LEGAL_LINES]
        return {
            Sign.TEAM_SECTION: is_team,
            Sign.PROFILE_PAGE: is_titled and self.is_profile,
            Sign.GROUP_PHOTO: is_long_caption and not is_team,
            Sign.AMONG_REVIEWS: line in self._praise,
            Sign.ANOTHER_PARTY: line in self._others and not is_team,
            Sign.CREDITED: not is_team and (is_by or self.cues.contains("third_party", lead_in)),
            Sign.FOREIGN_EMAIL: is_foreign and not is_team,
            Sign.IN_AN_ADDRESS: line is not None and is_short and self._is_in_address(line, name),
            Sign.HEADS_THE_CONTACTS: is_short
            and ("contact" in topics or opens_notice)
            and not is_frame
            and any(find_postal_addresses("\n".join(x.text for x in below[1:]), self.cues)),
        }

    def _is_quoted(self, line: Line) -> bool:
        """It stands in a quotation, or signs the one above it."""
        if line.role == "pre":
            return False  # the tag of a quotation only indents it
        above = self.reading.lines[max(0, line.index - 1)]
        return is_testimonial(line) or (not line.is_prose and is_testimonial(above))

    def _is_in_address(self, line: Line, name: str) -> bool:
        """A town's name comes after the street, and a street's before its number."""
        lines = self.reading.lines[max(0, line.index - 1) : line.index + _CARD_LINES]
        text = "\n".join(x.text for x in lines)
        place = text.find(name, text.find(line.text))
        return any(start < place < end for start, end in find_postal_addresses(text, self.cues))

    def listed(self) -> Iterator[Mention]:
        """Yield the names in cards, rows and lists."""
        cues = self.cues
        prose = [line for line in self.reading.content if line.is_prose]
        if 2 * sum(_is_sample([line], cues) for line in prose) >= max(3, len(prose)):
            self._samples.update(x for x in self.reading.content if not x.is_prose)
            return
        rows: dict[object, list[Mention]] = defaultdict(list)
        cards = find_cards(self.reading, cues)
        looks = Counter(card.line.style for card in cards if card.role)
        for card in cards:
            line, fact = card.line, self._fact(card, looks[card.line.style] > 1)
            if _is_sample(card.lines[:6], cues):
                self.site.sources.leave_out(fact, "a theme's sample text")
                self._samples.add(line)
                continue
            signs = self._place(line, card.name) | self._card_signs(card)
            holder = line.box.parent.names.partition(" ")[0] if line.box.parent else ""
            holder = "" if digits(holder) else holder
            peers = rows[line.style, line.box.depth, holder, line in self._team]
            spot = Spot(self.reading, line, line.text)
            peers.append(Mention(fact, signs, spot, is_listed=True, peers=peers))
            self._cards |= dict.fromkeys(filter(None, (line, card.role_line)), peers[-1])
            yield peers[-1]
        for peers in rows.values():
            known = fmean(is_known_name(x.fact.subject, cues) for x in peers)
            roles = fmean(x.signs[Sign.ROLE] for x in peers)
            # A review has its text first and then its author's name, or is not about that name.
            is_signed, is_other = (
                all(x.signs[sign] for x in peers) for sign in (Sign.BELOW_ITS_TEXT, Sign.OTHER_TEXT)
            )
            shared = {
                Sign.ROW_OF_REVIEWS: is_signed or (is_other and "home" in self.reading.topics),
                Sign.PEERS_KNOWN: known,
                Sign.PEERS_WITH_ROLES: roles,
            }
            for mention in peers:
                mention.signs |= {x: y * (len(peers) > 1) for x, y in shared.items()}

    def _card_signs(self, card: Card) -> Signs:
        cues, line, start = self.cues, card.line, card.lines[:_CARD_LINES]
        text = "".join(x.text for x in card.prose[:1])
        words = {word for word in plain_name(card.name, cues).split() if len(word) > 1}
        # A customer's praise does not name the customer again.
        is_described = not words.isdisjoint(fold(strip_accents(text)).split()[:8])
        is_met = bool(cues.pattern("meet").match(line.text))
        is_described = is_described or is_met
        above = self.reading.lines[max(0, line.index - 1)]
        employer = re.search(
            rf"(?:, | [-–|/] | of | {cues.regex('works_at')} | @ ?)({CAPITAL}.*)", card.role
        )
        is_ours = not set(company_words(self.company)[:1]).isdisjoint(fold(card.role).split())
        is_team, has_role = line in self._team, cues.contains("role", card.role)
        is_employed = employer and not (is_ours or cues.contains("role", employer[1]))
        # "Head of Operations" names a department, and a contact page has no customers' cards.
        if employer and "about" in self.reading.topics:
            is_employed = is_employed and max(map(word_score, employer[1].split())) > ORDINARY
        is_employed = is_employed and "contact" not in self.reading.topics
        is_quoted = any(map(is_testimonial, [line, *start])) and any(x.is_prose for x in card.lines)
        is_quoted = is_quoted and not (has_role and is_ours)
        # The owner's own words are set as a quotation too, and name no employer.
        is_inside = is_team or "about" in self.reading.topics
        is_own_word = (
            is_quoted and is_inside and has_role and not employer and self._is_own_word(card)
        )
        is_quoted = is_quoted and not is_own_word
        # Outside the team, a university beside a name is a customer's employer.
        is_academic = (
            not is_inside
            and cues.contains("university", f"{line.text} {card.role}")
            and not cues.contains("university", self.company)
        )
        is_signature = above.is_prose and (above in card.lines or not line.is_title)
        return {
            Sign.ROLE: (_has_role(card, cues) and not is_academic)
            or (is_inside and bool(card.qualification)),
            Sign.GIVEN_NAME_PRESENTED: is_met and " " not in card.name,
            Sign.SPOKEN_OF: ends_sentence(line.text) and cues.contains("outsider", line.text),
            Sign.ROLE_NAMES_THE_COMPANY: is_ours,
            Sign.DESCRIBED: is_described,
            Sign.ROLE_IN_TEXT: is_described and cues.contains("role", text),
            Sign.PORTRAIT: _is_portrayed(card),
            Sign.QUOTED: is_quoted and not (is_described or is_team),
            Sign.SIGNATURE: is_signature and not (is_inside or is_described or is_ours),
            Sign.BELOW_ITS_TEXT: above.is_prose and above in card.lines and not (is_team or text),
            Sign.OTHER_TEXT: bool(text)
            and not (is_team or is_described or cues.contains("role", text)),
            Sign.EMPLOYER: not is_team
            and bool(is_employed or is_academic or self._has_employer_below(card)),
            Sign.NO_PERSON: _is_a_pets_card(card, self._fields(card), cues)
            or _has_died(self.reading.lines[line.index : line.index + 2]),
        }

    def _fields(self, card: Card) -> list[Line]:
        """Return the short lines below a name in a small card. They may look like names too."""
        box = card.line.box.parent
        is_small = box and box.end - box.start <= _CARD_LINES
        below = self.reading.lines[card.line.index + 1 : box.end] if box and is_small else []
        return [x for x in below if x.words <= _LABEL_WORDS]

    def _has_employer_below(self, card: Card) -> bool:
        """Tell whether a card ends in a proper name below its role, as a customer's does."""
        cues, fields = self.cues, self._fields(card)
        if not (card.role_line and fields) or fields[-1].index != card.role_line.index + 1:
            return False
        last = fields[-1]
        is_name = all(x[0].isupper() for x in last.text.split())
        is_other = last.links or is_action(last, cues) or is_qualification(last.text, cues)
        is_other = is_other or cues.contains("role", last.text) or is_tied(last.text, self.company)
        return is_name and not (is_other or is_known_name(last.text, cues))

    def _is_own_word(self, card: Card) -> bool:
        """Tell whether a quotation stands alone, says "we", and does not name the company."""
        near = self.reading.lines[max(0, card.line.index - _CONTACT_LINES) :][: 2 * _CONTACT_LINES]
        text = " ".join(x.text for x in card.lines if is_testimonial(x))
        is_alone = sum(x.is_prose and is_testimonial(x) for x in near) <= 1
        is_named = has_phrase(fold(text), fold(self.company))
        return is_alone and self.cues.contains("we", text) and not is_named

    def _fact(self, card: Card, has_peers: bool) -> Fact:
        reading, line = self.reading, card.line
        below = [x for x in card.lines if x.index == line.index + 1 and ends_sentence(x.text)]
        below = [x for x in below if x in self._team]
        prose = "".join(x.text for x in (card.prose or below)[:1] if x.box.zone == "main")
        # In a flat list, the paragraph after a plain line may be about someone else.
        is_own = line.is_title or card.role_line or not card.role or card.name.split()[0] in prose
        # Outside a team, the text below a lone name may be about anything.
        is_about = has_peers or line in self._team or self.cues.contains("role", prose)
        is_about |= line.is_title and bool(reading.topics)
        is_about |= not set(plain_name(card.name, self.cues).split()).isdisjoint(
            fold(strip_accents(prose)).split()
        )
        is_own = is_own and is_about
        background = _background(prose, self.cues) if is_own else ""
        # Other abbreviations may be departments or school subjects.
        is_degree = any(
            self.cues.contains(x, card.qualification) for x in ("credential", "university")
        )
        if is_degree or "." in card.qualification:
            background = background or card.qualification
        # Beside a lone name, words that are no job title are a slogan.
        is_role = has_peers or _is_portrayed(card) or self.cues.contains("role", card.role)
        # The page's main heading names the whole team: "Doctors".
        is_role = is_role and not (
            card.role_line and card.role_line.level == 1 and line in self._team
        )
        role = card.role if is_role and not _FURIGANA.fullmatch(card.role) else ""
        evidence = reading.cite(line, card.role_line or "", background)
        evidence += reading.cite(card.name) if card.name not in line.text else ()
        rank = self.site.rank(reading, "team")
        return Fact(Kind.PERSON, role, card.name, background, evidence=evidence, rank=rank)

    def officers(self) -> Iterator[Mention]:
        """Yield the names after a label such as "Managing directors:", on its line or the next."""
        cues, lines = self.cues, self.reading.content
        for line, below in zip(lines, [*lines[1:], None], strict=False):
            own = _BEFORE_LABEL.sub("", line.text)
            label = cues.pattern("officers").match(own[:1].upper() + own[1:])
            holder = line if label and label.end() < len(own) else below
            if not label or not holder or holder.words > TITLE_WORDS:
                continue
            role = last_phrase(label[0]) if cues.contains("role", label[0]) else ""
            if HAN_NAME.search(role) and not ends_with_role(role, cues):
                role = role[:-1]  # the label is "director's name"
            text = (own[label.end() :] if holder is line else holder.text).rstrip(".")
            peers: list[Mention] = []
            for part in re.split(rf"{SEPARATOR.pattern}| (?:{cues.regex('conjunction')}|&) ", text):
                name = part.strip()
                is_han = (
                    HAN_NAME.fullmatch(name) and len(name) > 2 and not cues.contains("role", name)
                )
                if is_han or person_name(name, cues, has_role=" " in name) == name:
                    # In a script without spaces, a space does what a colon does.
                    is_field = (
                        ":" in label[0] or "：" in label[0] or holder is below or bool(is_han)
                    )
                    signs = self._place(line, name)
                    signs[Sign.OFFICER] = is_field or is_known_name(name, cues)
                    fact = Fact(Kind.PERSON, role, name, evidence=self.reading.cite(line, holder))
                    spot = Spot(self.reading, holder, holder.text)
                    peers.append(Mention(fact, signs, spot, peers=peers))
                    yield peers[-1]

    def in_sentences(self, seen: set[str]) -> Iterator[Mention]:
        """Yield the names in the page's title, text and pictures, but for texts already `seen`."""
        reading = self.reading
        places: list[tuple[str, Line | None, Signs]] = [
            (text, None, {}) for text in (reading.site_name, reading.title, reading.description)
        ]
        footer = (x for x in reading.lines[-_FOOTER_LINES:] if x.box.zone != "main")
        lines = (*reading.visible[:_MOST_LINES], *reading.visible[-_FOOTER_LINES:], *footer)
        chosen = (x for x in lines if x.box.zone != "unchosen")
        # Elsewhere, preformatted text is code.
        skipped = ("label", "pre") if reading.topics.isdisjoint(OWN_PAGES) else ("label",)
        places += [(x.text, x, {}) for x in chosen if x.role not in skipped]
        for image in reading.images[:_MOST_PICTURES]:
            is_quoted = any(map(is_testimonial, reading.lines[image.index : image.index + 1]))
            places.append((image.alt, None, {"in a picture": 1, Sign.QUOTED: is_quoted}))
        for text, line, signs in places:
            if (key := f"{bool(line)}{signs.keys()}{text}") in seen:
                continue
            seen.add(key)
            found = (
                mention
                for n, sentence in enumerate(_sentences(text, line))
                for mention in self._in_text(sentence, line, opens=not n and word_count(text) > 7)
            )
            for mention in found:
                if line and (line in self._samples or _is_sample([line], self.cues)):
                    break
                mention.signs |= signs
                yield mention

    def _in_text(self, text: str, line: Line | None, *, opens: bool) -> Iterator[Mention]:
        """Yield the names of one sentence. `opens` is for the first sentence of a paragraph."""
        is_own = not self.reading.topics.isdisjoint(OWN_PAGES)
        is_own = is_own or (not self.reading.topics and self.site.is_in_menu(self.reading.page))
        for whole, phrases in find_phrases(text, self.company, self.cues, lone_names=is_own):
            shared = self._sentence_signs(whole, line, opens=opens)
            peers: list[Mention] = []
            for phrase in phrases:
                name = phrase.names
                # A word that the page also has in lower case is a trade: "Ann Lee Coaching".
                while name.count(" ") > 1 and name.split()[-1].lower() in self._words:
                    name = name.rpartition(" ")[0]
                if line and self._is_nickname(name, line):
                    continue
                signs = self._place(line, name) | shared
                if line:
                    signs |= self._paragraph_signs(name, line, signs, is_alone=not phrases[1:])
                # It is the company that was "created by", or the work of its "Chef Ann Lee".
                is_ours = signs[Sign.INTRODUCED] and "about" in self.reading.topics
                if (is_ours or whole.is_titled) and not _is_in_frame(line):
                    signs[Sign.CREDITED] = 0
                if " " not in name and not HAN_NAME.search(name):
                    is_bio = signs[Sign.OPENS_A_TEXT] and line in self._team
                    is_entry = (
                        line in self._team and whole.is_entry and bool(phrases[1:] or whole.role)
                    )
                    is_told = whole.presents_a_person and line is not None
                    signs[Sign.GIVEN_NAME_PRESENTED] = is_bio or is_entry or is_told
                fact = self._sentence_fact(name, phrase, line, signs)
                # In a team, a job title with a text about someone below it is that person's card.
                is_card = bool(fact.value) and not phrase.role and line in self._team
                signs[Sign.ROLE] = is_card
                peers.append(Mention(fact, signs, Spot(self.reading, line, text), is_card, peers))
                yield peers[-1]

    def _paragraph_signs(self, name: str, line: Line, signs: Signs, *, is_alone: bool) -> Signs:
        """Return what the rest of its line says of a name, which `is_alone` if in no list."""
        cues, first = self.cues, "".join(name_words(name, self.cues)[:1])
        found: Signs = {}
        if (card := self._cards.get(line)) and first in card.fact.subject:
            # Read as a sentence, a review's signature is no less of one.
            found = {x: 1 for x in (Sign.SIGNATURE, *OUTSIDERS) if card.signs.get(x)}
        if not (is_alone and (line.text.startswith(name) or signs[Sign.OPENS_A_TEXT])):
            return found
        rest = line.text.partition(name)[2]
        is_repeated = word_score(first) > 0 and re.search(
            rf"\b{re.escape(first)} (?!{CAPITAL})", rest
        )
        is_continued = bool(is_repeated or cues.pattern("third_person").search(rest))
        # A firm may have its owner's name.
        is_ours = has_phrase(fold(strip_accents(self.company)), plain_name(name, cues))
        kinds = ("pet",) if is_ours else ("pet", "business")
        return found | {
            Sign.BIOGRAPHY: line.is_prose and is_continued,
            Sign.NO_PERSON: signs[Sign.NO_PERSON]
            or any(is_about_a(x, line.text, name, cues) for x in kinds),
        }

    def _is_nickname(self, name: str, line: Line) -> bool:
        """Tell "Bob" in the text under "Robert Burns", who is no second person."""
        above = reversed(self.reading.lines[max(0, line.index - _CONTACT_LINES) : line.index])
        title = next((x.text for x in above if x.is_title), "")
        is_named = " " in title and person_name(title.partition(",")[0], self.cues)
        is_other = name not in title.split() and is_named and is_known_name(title, self.cues)
        is_lone = " " not in name and not HAN_NAME.search(name)
        return is_lone and bool(is_other) and not line.is_title

    def _sentence_signs(self, phrase: Phrase, line: Line | None, *, opens: bool) -> Signs:
        cues, signs = self.cues, phrase.signs
        is_bio = opens and phrase.is_subject and line is not None and not phrase.text.istitle()
        # A biography names those who ran the schools and firms of its subject's past.
        is_past = line in self._team and not (is_bio or signs[Sign.OUR_SENTENCE])
        is_topic = is_bio or phrase.is_entry or (phrase.presents_a_person and not is_past)
        is_aside = not is_topic and word_count(phrase.text) > _SHORT_SENTENCE
        has_role = signs[Sign.ROLE_IN_SENTENCE] and not signs[Sign.KNOWN_BY_TRADE]
        return signs | {
            Sign.OPENS_A_TEXT: is_bio,
            Sign.ROLE_IN_TEXT: is_bio and (has_role or cues.contains("role", phrase.after)),
            Sign.IN_A_BIOGRAPHY: is_aside
            and is_past
            and bool(self._cards)
            and not signs[Sign.AFTER_OUR],
            # A title may go on with the trade: "Ann Lee Coaching".
            Sign.PART_OF_A_LONGER_NAME: signs[Sign.PART_OF_A_LONGER_NAME]
            and bool(line or phrase.before),
            Sign.QUOTED: line is not None and self._is_quoted(line),
        }

    def _sentence_fact(self, name: str, phrase: Phrase, line: Line | None, signs: Signs) -> Fact:
        """The role may be the heading above. The sentence is background if it is about the name."""
        reading, text, role = self.reading, phrase.text, phrase.role
        if line and signs[Sign.OPENS_A_TEXT] and not role:
            titles = (x for x in reading.lines[line.index - 1 : line.index] if x.level)
            role = "".join(x.text for x in titles if _is_role_heading(x.text, self.cues))
        is_told = (
            signs[Sign.OPENS_A_TEXT]
            or signs[Sign.FOLLOWS_A_CUE]
            or (signs[Sign.OUR_SENTENCE] and (role or signs[Sign.AFTER_OUR]))
        )
        is_prose = line and ends_sentence(text) and word_count(text) > _SHORT_SENTENCE
        is_fit = is_told and is_prose and "imprint" not in reading.topics
        detail = _background(text, self.cues) if is_fit else ""
        return Fact(Kind.PERSON, role, name, detail, evidence=reading.cite(role, detail or name))

    def in_markup(self) -> Iterator[Mention]:
        """Yield the founders and employees of the structured data."""
        nodes = organizations(self.reading) if "home" in self.reading.topics else []
        for member in (
            x for node in nodes for key in ("founder", "employee") for x in nested(node, key)
        ):
            for name in strings(member.get("name"))[:1]:
                if person_name(name, self.cues):
                    role = "".join(strings(member.get("jobTitle"))[:1])
                    fact = Fact(Kind.PERSON, role, name, evidence=self.reading.cite(name, role))
                    spot = Spot(self.reading, None, name)
                    yield Mention(fact, {Sign.STRUCTURED_DATA: 1}, spot, is_listed=True)


def _is_in_frame(line: Line | None) -> bool:
    return line is not None and (line.repeated or line.box.zone in ("menu", "footer"))


def _is_a_pets_card(card: Card, fields: list[Line], cues: Lexicon) -> bool:
    """Tell a pet's card, which gives its kind as its role, beside its job title, or in its text."""
    if cues.equals("pet", card.role.rpartition(" ")[2]):
        return True
    text = "".join(x.text for x in card.prose[:1])
    is_told = any(names_a("pet", x.text, cues) for x in fields) or is_about_a(
        "pet", text, card.name, cues
    )
    return is_told and " " not in card.name


def _has_died(lines: list[Line]) -> bool:
    """Tell whether a name's line, or the short one below it, has the years of a whole life."""
    spans = (_YEARS.search(x.text) for x in lines if x.words <= _SHORT_SENTENCE)
    return any(x and int(x[2]) - int(x[1]) >= _LIFE_YEARS for x in spans)


def _is_portrayed(card: Card) -> bool:
    return bool(card.image and has_phrase(fold(card.image.alt), fold(card.name)))


def _has_role(card: Card, cues: Lexicon) -> bool:
    """A job title or a qualification stands beside the name."""
    is_degree = any(cues.contains(x, card.qualification) for x in ("credential", "university"))
    return "," in card.name or is_degree or cues.contains("role", card.role)


def _sentences(text: str, line: Line | None) -> list[str]:
    """A paragraph may open with a name and a role in bold, and no full stop after them."""
    if line and line.role == "pre":
        text = text[: _MOST_SENTENCES * _SENTENCE_LENGTH]
        return [x for row in text.splitlines() for x in _sentences(row, None)][:_MOST_SENTENCES]
    lead = line.lead if line and "," in line.lead else ""
    rest = text.removeprefix(lead).strip()
    found = [lead, *sentences(rest)] if lead and rest[:1].isupper() else sentences(text)
    return [x for x in found[:_MOST_SENTENCES] if len(x) <= _SENTENCE_LENGTH]


def _is_role_heading(text: str, cues: Lexicon) -> bool:
    """Tell "Head Chef" from "Meet the chef"."""
    return is_role_text(text, cues, 4) and last_phrase(text).partition(" ")[0] == text.split()[0]


def _is_sample(lines: list[Line], cues: Lexicon) -> bool:
    """A theme's sample person comes with its sample text or address."""
    return any(
        cues.contains("theme_text", line.text)
        or any(PLACEHOLDER_EMAIL.search(email) for email in EMAIL.findall(line.text))
        for line in lines
    )


def _is_cut_quotation(text: str) -> bool:
    return sum(map(text.count, '"“”„«»')) % 2 == 1


def _background(text: str, cues: Lexicon) -> str:
    # A biography may open with a motto.
    told = sentences(text)[:2] or [""]
    first = next((x for x in told if word_count(x) > _MOTTO_WORDS), told[0])
    is_personal = cues.contains("private", first) or cues.contains("singular", text)
    is_fit = word_count(first) <= _BACKGROUND_WORDS and not CONTACT_DETAIL.search(first)
    is_fit = is_fit and not cues.pattern("meet").match(first)
    is_fit = is_fit and not (_is_cut_quotation(first) or _SCRAP.search(first))
    return unbulleted(first) if is_fit and not (is_personal or first[:1].islower()) else ""
