"""Finds the questions that a site asks and answers, word for word."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice, pairwise, zip_longest

from kbcrawler.company.facts import CODE_MARK, Fact, Kind, Rank
from kbcrawler.company.finders.places import without_emoji
from kbcrawler.company.finders.structured_data import nested
from kbcrawler.company.finders.ties import contact_keys
from kbcrawler.company.reading.outline import is_action, is_listed, marked, section_of, unbulleted
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.records import box_of, find_groups, records_at
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import segments
from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.html.layout import Line
from kbcrawler.store.versions import Page
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import UNSPACED, fold, numbers
from kbcrawler.text.sentences import ends_sentence, is_question
from kbcrawler.text.words import negations, stems, word_count

_QUESTION_WORDS = 60
_MOST_TITLES = 10
_BUTTON_WORDS = 6
# With no title to call them an FAQ, it takes this many answered questions.
_SHORTEST_RUN = 3
# The text under a call to action is no longer than this.
_PITCH_WORDS = 40
# A longer answer on a page of its own is an article.
_ARTICLE_WORDS = 400
# An accordion starts within so many lines of its title.
_LEAD_IN_LINES = 3
# Two answers that share this much of their words say the same.
_SAME_ANSWER = 0.75
# The FAQs of these pages are about the company as a whole, and stand under no page's name.
_GENERAL_TOPICS = {"faq", "home", "about", "contact", "pricing"}
_CASE_TOPICS = ("cases", "clients")
_ARTICLE_TYPES = ("BlogPosting", "NewsArticle")
_NUMBERING = re.compile(r"^(?:\(\d{1,3}\) |\d{1,3}(?:\.\d{1,2})*(?:[.)] |[、．] ?))")
_MARKER = re.compile(r"^(?:[+▶►▸➕] ?)?(?:0\d(?: (?=\D)|(?=[^\x00-\x7f])))?")
_ICON = re.compile(
    r"(?<=[?？])(?:[^\w?.…\"”»)）」]{1,4}| ?(?:add|expand_more|keyboard_arrow_down))$"
)
_EXAMPLE = re.compile(r"[^:：)）]{1,12}[:：)）]")
_TO_FILL_IN = re.compile(r"\[[^\]]+\]")
_PERMALINK = " ¶#"
# A question's or an answer's badge: on a line of its own, or glued to a script with no spaces.
_QUESTION_BADGE = re.compile(rf"[QＱ] ?\d{{0,2}}\W?(?:$| ?(?=[{UNSPACED}])| (?=.*[?？]$))")
_ANSWER_BADGE = re.compile(rf"[AＡ] ?\d{{0,2}}\W?(?:$| ?(?=[{UNSPACED}]))")
_ORNAMENT = re.compile(rf"[\W_]{{1,2}}|0\d|{_QUESTION_BADGE.pattern}|{_ANSWER_BADGE.pattern}")
_ACCORDION = re.compile(r"faq|accordion|toggle|collaps|spoiler")
_QUESTION_LINE = re.compile(r"[?？؟](?:\W{0,4}$|\*\*)", re.MULTILINE)
_TITLE_LINE = re.compile(r"^[#*].{1,120}$", re.MULTILINE)


def _question_text(line: Line, cues: Lexicon) -> str:
    text = _NUMBERING.sub("", _MARKER.sub("", _ICON.sub("", line.text.rstrip(_PERMALINK + "+"))))
    label = cues.pattern("question").match(text) or _QUESTION_BADGE.match(text)
    return text[label.end() :] if label else text


def _asks(line: Line, cues: Lexicon) -> bool:
    if line.words > _QUESTION_WORDS or line.role == "pre" or not fold(line.text):
        return False
    if (lead := _EXAMPLE.match(line.text)) and cues.equals("example", lead[0]):
        return False  # a form's hint
    if line.role == "label" and any(box.tag == "form" for box in line.box.lineage()):
        return False
    label = cues.pattern("question").match(line.text) or _QUESTION_BADGE.match(line.text)
    is_labelled = label and line.text[label.end() :] and not cues.starts("faq", line.text)
    is_unmarked = line.is_title and line.words > 3 and cues.starts("asking", line.text)
    text = _question_text(line, cues)
    return bool(
        is_labelled or is_unmarked or is_question(text) or cues.pattern("asking_end").search(text)
    )


def _without_contents(lines: list[Line]) -> list[Line]:
    """A table of contents is links in a row. An accordion's links have answers between them."""
    links = (line for line in lines if line.is_link and not line.level)
    linked = {line.index for line in links if is_question(line.text) or not line.is_prose}
    return [
        line
        for line in lines
        if not (line.index in linked and is_question(line.text))
        or linked.isdisjoint((line.index - 1, line.index + 1))
        or (line.index + 1 not in linked and line.role != "li" and _stands_out(line))
    ]


def _stands_out(line: Line) -> bool:
    return (
        bool(line.level) or line.bold or line.role in ("dt", "summary", "title", "button", "label")
    )


def _is_sibling(line: Line, style: tuple[str, str, bool]) -> bool:
    """Pages that grew by hand mix two ways of marking a question."""
    return line.role in ("summary", "dt") or (
        line.level > 2 and bool(style[0] or style[2]) and style[0] != "li"
    )


def _badged(lines: list[Line]) -> list[Line]:
    """Those below a line "Q", or above it if "A" follows at once."""
    return [
        lines[n - 1] if n and _ANSWER_BADGE.fullmatch(below.text) else below
        for n, (badge, below) in enumerate(pairwise(lines))
        if _QUESTION_BADGE.fullmatch(badge.text)
    ]


def _questions_among(lines: list[Line], cues: Lexicon) -> list[Line]:
    """Those in the style that most questions have. In a title's style, a statement counts too."""
    if len(badged := _badged(lines)) > 1:
        return badged
    lines = _without_contents(lines)
    asked = [line for line in lines if _asks(line, cues)]
    voters = [line for line in asked if not cues.starts("invitation", line.text)]
    titles = [line for line in voters if _stands_out(line)]
    if not (voters := titles if 3 * len(titles) >= len(voters) else voters):
        return []
    style, votes = Counter(line.style for line in voters).most_common(1)[0]
    levels = {line.box.depth for line in voters if line.style == style}
    alike = [line for line in lines if line.style == style and line.words <= _QUESTION_WORDS]
    is_scattered = 2 * votes < len(voters)
    asked = [
        line
        for line in asked
        if line.style == style
        or _is_sibling(line, style)
        or (line.box.depth in levels and (line.bold or is_scattered) and line.role != "li")
    ]
    if all(_NUMBERING.match(line.text) for line in asked) and _stands_out(asked[0]):
        return [line for line in lines if line.style == style and _NUMBERING.match(line.text)]
    if not _stands_out(asked[0]) or asked[0].bold or len(asked) < 0.6 * len(alike):
        return asked
    first, last = asked[0].index, asked[-1].index
    depths = {line.box.depth for line in asked}
    is_boxed = _ACCORDION.search(" ".join(box.names + box.tag for box in asked[0].box.lineage()))
    # Where each question is a link that unfolds its answer, a plain heading is something else.
    are_links = all(line.is_link for line in asked)
    chosen = set(asked) | {
        line
        for line in alike
        if line.box.depth in depths
        and not (cues.contains("faq", line.text) or cues.starts("invitation", line.text))
        and (first < line.index < last or line.role in ("summary", "dt") or is_boxed)
        and (line.is_link or not are_links)
    }
    return sorted(chosen, key=lambda line: line.index)


def _is_button(line: Line, cues: Lexicon) -> bool:
    """A link that calls to act, or a short one with an arrow or an emoji and no contact."""
    is_adorned = line.words <= _BUTTON_WORDS and without_emoji(line.text) != line.text
    is_adorned = is_adorned and not contact_keys(line)
    return line.is_link and (is_adorned or is_action(line, cues))


def _is_ornament(line: Line, cues: Lexicon) -> bool:
    """A sign, a badge, or a label such as "Answer:" on a line of its own."""
    is_label = any(cues.equals(x, line.text) for x in ("question_label", "answer_label"))
    return bool(_ORNAMENT.fullmatch(line.text)) or (is_label and line.text.endswith((":", "：")))


def _answer_lines(question: Line, card: list[Line], cues: Lexicon) -> list[Line]:
    lines = []
    # A footer that the markup does not name may differ from page to page in its first lines.
    footers = {x.box.parent for x in card if x.repeated and x.role == "dt"}
    # An accordion's panel may have headings of its own.
    is_folded = question.role in ("button", "summary") and box_of(card) is not None
    for line in card:
        if line.index <= question.index or line.text == question.text:
            continue
        is_next_title = line.level and line.level <= (question.level or 3) and line.words < 15
        is_next_title = is_next_title and not is_folded
        # Builders make an accordion's panel from the parts of a drop-down menu.
        is_panel = line.box.zone == "menu" and line.index == question.index + 1 and line.is_prose
        is_frame = line.box.zone != question.box.zone and not is_panel
        is_frame |= not question.repeated and (line.repeated or line.box.parent in footers)
        is_paging = bool(line.links) and cues.equals("paging", re.split("[:：]", line.text)[0])
        is_next_title = is_next_title or (
            question.is_link and line.style == question.style and is_question(line.text)
        )
        if is_next_title or is_frame or is_paging or line.role == "label":
            break
        # An accordion's button may hold the answer too.
        is_control = line.role == "button" and not (
            question.role == "button" and (line.words > _BUTTON_WORDS or ends_sentence(line.text))
        )
        is_jump = line.words <= _BUTTON_WORDS and all(x.href.startswith("#") for x in line.links)
        is_button = is_control or (line.is_link and is_jump) or _is_button(line, cues)
        if not (is_button or _is_ornament(line, cues)):
            lines.append(line)
    # The title of the next group of questions, or of a call to action.
    is_title = lines[1:] and lines[-1].is_title
    return lines[:-1] if is_title and (not box_of(card) or is_question(lines[-1].text)) else lines


def _answer_text(lines: list[Line], question: Line, cues: Lexicon) -> str:
    written = []
    for row, group in groupby(lines, lambda x: x.box.cell and x.box.cell.parent):
        cells = list(group)
        if row and not row.holds(question) and (cells[1:] or not question.box.cell):
            written.append("- " + " | ".join(cell.text for cell in cells))
            continue
        for line in cells:
            if line.role == "pre":
                written += [CODE_MARK + part for part in line.text.splitlines()]
            elif is_listed(line) and not _shares_item(line, question):
                written.append(f"- {unbulleted(line.text)}")
            elif written and line.text[0].islower() and written[-1][-1].isalpha() and _wraps(line):
                written[-1] += f" {line.text}"
            else:
                written.append(line.text)
    text = "\n".join(written)
    label = cues.pattern("answer").match(text)
    if not label and _QUESTION_BADGE.match(question.text):
        label = _ANSWER_BADGE.match(text)
    return text[label.end() :] if label else text


def _wraps(line: Line) -> bool:
    """It follows a line break inside its paragraph."""
    return line.box.tag == "p" and line.index > line.box.start


def _shares_item(line: Line, question: Line) -> bool:
    item = next((box for box in line.box.lineage() if box.tag == "li"), None)
    return bool(item and item.holds(question))


def _is_faq_title(line: Line, cues: Lexicon, *, strict: bool) -> bool:
    if line.words > 14 or line.is_link:
        return False
    if (line.level or line.words <= 8) and cues.contains("faq", line.text):
        return True
    is_likely = cues.contains("faq_title", line.text) or cues.equals("faq_name", line.text)
    return not strict and line.words <= 8 and is_likely


def _section(title: Line, lines: list[Line], cues: Lexicon) -> list[Line]:
    """It ends at a main heading that asks nothing, once questions have begun."""
    starts = (_asks(x, cues) or _QUESTION_BADGE.fullmatch(x.text) for x in lines[:12])
    first = next((n for n, is_start in enumerate(starts) if is_start), None)
    if first is None:
        return []
    ends = (
        n for n, x in enumerate(lines) if n > first and x.level in (1, 2) and not _asks(x, cues)
    )
    lines = lines[: next(ends, len(lines))]
    # One more question, outside the box that holds the title and the rest, is a closing call.
    asked = _questions_among(lines, cues)
    box = next((x for x in title.box.lineage() if asked[2:] and x.holds(asked[-2])), None)
    return [x for x in lines if box.holds(x)] if box and not box.holds(asked[-1]) else lines


def _is_folded(line: Line) -> bool:
    return line.role == "summary" or any(_ACCORDION.search(box.names) for box in line.box.lineage())


def _untitled_runs(reading: Reading, cues: Lexicon) -> Iterator[list[Line]]:
    """An FAQ with no title. Teasers have links, pitches have buttons, and sections subheadings."""

    def asks(line: Line) -> bool:
        return _stands_out(line) and not line.is_link and _asks(line, cues)

    def is_answer(body: list[Line]) -> bool:
        has_button = any(x.role == "button" or any(y.is_button for y in x.links) for x in body)
        has_button = has_button or any(_is_button(x, cues) for x in body)
        return any(not x.is_link for x in body) and not (has_button or any(x.level for x in body))

    is_excluded = reading.topics & {"post", "policy", "imprint"}
    if is_excluded or sum(map(asks, reading.content)) < _SHORTEST_RUN:
        return
    for group in find_groups(reading):
        run = [record for record in group.records if asks(record.title)]
        if sum(is_answer(x.body) for x in run) >= max(_SHORTEST_RUN, len(group.records) / 2):
            yield [line for record in run for line in record.lines]


def _scopes(reading: Reading, cues: Lexicon) -> Iterator[tuple[list[Line], bool]]:
    """Where questions may be, and whether the page calls that an FAQ. A post or a policy must."""
    is_post = not reading.topics.isdisjoint(("post", "policy"))
    content = [line for line in reading.lines if line.box.zone in ("main", "aside")]
    titles = [n for n, line in enumerate(content) if _is_faq_title(line, cues, strict=is_post)]
    for n in titles[:_MOST_TITLES]:
        is_named = cues.contains("faq", content[n].text)
        section = _section(content[n], content[n + 1 :], cues)
        questions = _questions_among(section, cues)
        # A plain line on every page is a menu's entry, and no title of what follows.
        is_entry = content[n].repeated and not content[n].is_title
        is_entry &= not any(x.repeated or _stands_out(x) for x in questions)
        if len(questions) > (not is_named) and not is_entry:
            yield section, is_named
    for section in marked(reading, "faq", cues):
        if len(_questions_among(section, cues)) > 1:
            yield section, True
    asked = [line for line in content if not is_post and _stands_out(line) and _asks(line, cues)]
    if sum(map(_is_folded, asked)) > 1:
        yield list(filter(_is_folded, content)), False


def _is_reply(title: Line, question: Line, cues: Lexicon) -> bool:
    """A lesser heading right under a question, which asks nothing itself."""
    is_under = title.index == question.index + 1 and 0 < question.level < title.level
    return is_under and not _asks(title, cues)


def _heads_group(line: Line, following: Line) -> bool:
    """A heading right above a lesser question is the title of a group, even if it asks."""
    return following.index == line.index + 1 and 0 < line.level < (following.level or 7)


def _is_call_to_action(
    line: Line, card: list[Line], answer: list[Line], questions: list[Line], cues: Lexicon
) -> bool:
    """It invites the reader in so many words, or stands apart over a short pitch and a button."""
    question = _question_text(line, cues)
    is_aside = line is questions[-1] or not answer
    if cues.equals("invitation", question) or (is_aside and cues.starts("invitation", question)):
        return True
    below = [x for x in card if x.index > line.index]
    has_button = any(x.role == "label" or (x.is_link and is_action(x, cues)) for x in below)
    if not has_button or _is_folded(line) or sum(word_count(x.text) for x in answer) > _PITCH_WORDS:
        return False
    looks = [(x.style, x.box.depth) for x in questions]
    return not answer or (len(looks) > 1 and looks.count((line.style, line.box.depth)) == 1)


def _beyond_card(
    question: Line, card: list[Line], following: Line | None, lines: list[Line]
) -> list[Line]:
    """The answer's lines, where the question shares its box with a badge or the text above it."""
    start = question.index + 1
    if card[-1] is not question or not card[1:] or not lines[start : start + 1]:
        return []
    if following:
        return lines[start : following.index]
    box = next((box for box in lines[start].box.lineage() if box.end > start + 1), None)
    return lines[start : box.end] if box and _ANSWER_BADGE.fullmatch(lines[start].text) else []


def _pairs(
    questions: list[Line],
    reading: Reading,
    cues: Lexicon,
    *,
    is_named: bool,
    is_sheet: bool = False,
) -> Iterator[Fact]:
    # A script may hold the answers. Plain lines with none count only as a whole named list.
    is_list = is_named and len({line.text for line in questions}) > 2
    carded = {record.title: record.lines for record in records_at(questions, reading)}
    for line, following in zip_longest(questions, questions[1:]):
        carded[line] += _beyond_card(line, carded[line], following, reading.lines)
        answer = _answer_lines(line, carded[line], cues)
        if not answer and following and _is_reply(following, line, cues):
            answer = [following, *_answer_lines(following, carded[following], cues)]
        if not answer and following and line.level:
            # A picture's box with a heading of its own may float between question and answer.
            between = reading.lines[line.index + 1 : following.index]
            own = [x for x in between if x.box.parent is line.box.parent]
            answer = _answer_lines(line, own, cues)
        if not answer and following and _heads_group(line, following):
            continue
        question = _question_text(line, cues)
        if not is_sheet and _is_call_to_action(line, carded[line], answer, questions, cues):
            continue
        is_asked = _stands_out(line) or (is_list and line.role != "li" and not line.is_link)
        if answer or (is_question(question) and is_asked):
            text = _answer_text(answer, line, cues)
            yield Fact(Kind.FAQ, text, question, evidence=reading.cite(line, *answer))


def _shown_faqs(reading: Reading, cues: Lexicon, whole: bool) -> Iterator[Fact]:
    """`whole` says that the page is an FAQ and nothing else."""
    content = [line for line in reading.lines if line.box.zone == "main"]
    is_sheet = reading.from_owner and reading.page.kind == "faq"
    if is_sheet and (headings := [line for line in content if line.level > 1]):
        yield from _pairs(headings, reading, cues, is_named=True, is_sheet=True)
        return
    read: set[Line] = set()
    scopes = [(content, True)] if whole else list(_scopes(reading, cues))
    for scope, is_named in scopes or [(run, False) for run in _untitled_runs(reading, cues)]:
        questions = _questions_among([line for line in scope if line not in read], cues)
        read.update(scope)
        facts = list(_pairs(questions, reading, cues, is_named=is_named))
        is_closed = is_named and len(facts) > 2 and not any(x.is_link for x in questions)
        if is_closed or any(fact.value for fact in facts):
            yield from facts


def _folded_statements(reading: Reading, cues: Lexicon) -> Iterator[Fact]:
    """An accordion under the title "FAQ" is one, though none of its entries asks anything."""
    titles = (x for x in reading.titles if _is_faq_title(x, cues, strict=True))
    for title in islice(titles, _MOST_TITLES):
        entries = [x for x in section_of(title, reading.lines) if x.role == "summary"]
        if entries[1:] and entries[0].index - title.index <= _LEAD_IN_LINES:
            yield from _pairs(entries, reading, cues, is_named=True)


def _linked_questions(reading: Reading, site: Site) -> Iterator[Fact]:
    """An FAQ may only list its questions, each linked to a page that has it as a heading."""
    cues = site.cues
    asked = {
        page.url: (page, fold(link.text))
        for link in reading.links
        if link.box.zone == "main"
        and (is_question(link.text) or cues.contains("asking", link.text))
        if (page := site.target(reading, link))
    }
    for page, question in asked.values() if len(asked) >= _SHORTEST_RUN else ():
        own = site.open(page)
        for title in [x for x in own.content if x.level and fold(x.text) == question][:1]:
            answer = _answer_lines(title, section_of(title, own.lines), cues)
            text = _answer_text(answer, title, cues)
            fact = Fact(
                Kind.FAQ, text, _question_text(title, cues), evidence=own.cite(title, *answer)
            )
            if word_count(text) > _ARTICLE_WORDS:
                yield replace(fact, group=site.name_of(reading), rank=Rank.POST)
            elif text:
                yield replace(fact, rank=Rank.TOPIC_PAGE)


def _structured(reading: Reading) -> Iterator[Fact]:
    for page in reading.typed("FAQPage"):
        for node in nested(page, "mainEntity"):
            answers = [t for x in nested(node, "acceptedAnswer") for t in strings(x.get("text"))]
            for question in strings(node.get("name"))[:1] if answers else ():
                evidence = reading.cite(question, answers[0])
                yield Fact(Kind.FAQ, answers[0], question, evidence=evidence)


def _is_faq_page(page: Page, site: Site) -> bool:
    if page.url.startswith(EXTRA_PREFIX):
        return True
    if page.kind == "faq" and not site.is_manual:
        return True
    if (site.is_manual or page.kind == "docs") and "faq" not in f"{page.url} {page.kind}".lower():
        return False
    folders = page.url.lower().split("/")[3:-1]
    return "faq" in folders or site.cues.contains("faq", page.title) or "faq" in site.topics(page)


def _may_have_faqs(page: Page, site: Site) -> bool:
    """A cheap look at the stored text spares most pages the parsing."""
    is_reference = page.kind == "docs" and not site.is_in_menu(page)
    if site.is_manual or is_reference or page.kind == "listing":
        return False
    if "posts" in (topics := site.topics(page)):
        return False
    markdown = site.version.markdown(page)
    if "post" not in topics and len(_QUESTION_LINE.findall(markdown)) > 1:
        return True
    if any(site.cues.contains("faq", title) for title in _TITLE_LINE.findall(markdown)):
        return True
    return b"FAQPage" in site.version.store.blob(page.body)


def _repeats(fact: Fact, earlier: Fact) -> bool:
    """Whether an answer adds no number, no denial and few words to an earlier one."""
    words = stems(fact.value)
    return (
        len(words & stems(earlier.value)) >= _SAME_ANSWER * len(words) > 0
        and numbers(fact.value) <= numbers(earlier.value)
        and len(negations(fact.value)) == len(negations(earlier.value))
    )


def _of_page(reading: Reading, site: Site, whole: bool) -> list[Fact]:
    found: dict[tuple[str, str], Fact] = {}
    shown = list(_shown_faqs(reading, site.cues, whole))
    shown = shown or list(_folded_statements(reading, site.cues))
    answered = {fold(fact.subject) for fact in shown if fact.value}
    more = [fact for fact in _structured(reading) if fold(fact.subject) not in answered]
    # Structured data often rewords the questions that the page shows, for search engines.
    text = fold(" ".join(line.text for line in reading.lines)) if shown and more else ""
    more = [x for x in more if fold(x.subject) in text or not any(_repeats(x, y) for y in shown)]
    answered |= {fold(fact.subject) for fact in more}
    for fact in (*shown, *more):
        is_filler = site.cues.contains("theme_text", f"{fact.subject} {fact.value}")
        is_filler |= bool(_TO_FILL_IN.fullmatch(fact.value))
        if not is_filler and (fact.value or fold(fact.subject) not in answered):
            found.setdefault((fold(fact.subject), fold(fact.value)), fact)
    return list(found.values())


def _is_article(reading: Reading, site: Site, names: dict[str, str]) -> bool:
    """A post, a case study, a job page or a policy. Its questions are not those of a customer."""
    if reading.url in names or reading.from_owner or reading.topics & _GENERAL_TOPICS:
        return False
    is_case = any(site.is_name_of(x, y) for y in segments(reading.url)[:-1] for x in _CASE_TOPICS)
    is_typed = reading.typed(*_ARTICLE_TYPES) and not site.is_in_menu(reading.page)
    return bool(reading.topics & {"post", "careers", "policy"} or is_case or is_typed)


def find_faqs(site: Site, names: dict[str, str]) -> list[Fact]:
    """Find the FAQs of every page. An article's have the rank of a post.

    Those of a page about one subject stand under its name: `names`, by URL, or else its own.
    """
    found = []
    read = {reading.url for reading in site.pages}
    for page in site.every_page():
        whole = _is_faq_page(page, site)
        if not (whole or page.url in read or _may_have_faqs(page, site)):
            continue
        reading = site.open(page)
        is_general = reading.from_owner or reading.topics & _GENERAL_TOPICS
        group = "" if is_general else names.get(page.url) or site.name_of(reading)
        rank = Rank.POST if _is_article(reading, site, names) else site.rank(reading, "faq")
        found += [replace(x, group=group, rank=rank) for x in _of_page(reading, site, whole)]
        found += _linked_questions(reading, site) if whole and not site.is_manual else ()
    kept = []
    answers: dict[str, list[Fact]] = defaultdict(list)
    for fact in sorted(found, key=lambda fact: (fact.rank is Rank.POST, bool(fact.group))):
        earlier = answers[fold(fact.subject)]
        if any(fold(fact.value) == fold(other.value) for other in earlier):
            continue
        if any(not other.group and _repeats(fact, other) for other in earlier):
            site.sources.leave_out(fact, "another page gives the same answer")
            continue
        earlier.append(fact)
        # Nobody goes back to an old post when prices change.
        is_dated = fact.rank is Rank.POST and price_sums(fact.value)
        kept.append(fact.doubted("an article's price may be out of date") if is_dated else fact)
    return kept
