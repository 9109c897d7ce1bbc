"""Reads the names in one sentence, and what the sentence says of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, takewhile

from kbcrawler.company.finders.person_cards import SEPARATOR, ends_with_role, is_role_text
from kbcrawler.company.finders.person_names import (
    find_lone_names,
    find_names,
    plain_name,
    word_score,
)
from kbcrawler.company.finders.person_signs import Sign, Signs
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import UNSPACED_RUN, fold, has_phrase, strip_accents
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import is_stop_word, word_count

# The number after a street's name.
_HOUSE_NUMBER = re.compile(r",? (?:n\S{0,2} ?)?\d{1,3}[a-zA-Z]?\b(?![ ./-]?\d\d\b| ?\(\d)")
# Whoever founded a company before 1970 has hardly stayed.
_LONG_AGO = re.compile(r"(?<!\d{3} )\b1(?:[5-8]\d|9[0-6])\d\b")
# Words this far from a name may be about that person.
_REACH = 10
# The words of "Head Chef", and of a title in capitals such as "Director of Sales and Marketing".
_ROLE_WORDS, _TITLE_WORDS = 3, 5
# In letters.
_SHORT_WORD = 3
# Words of these lists may part a name from its verb: "founded in May 2010 by chef Ann Lee".
_FILLERS = ("business", "role", "month", "since", "passive")


@dataclass(frozen=True)
class Phrase:
    """One name or a list of names in a sentence, with the text on either side."""

    before: str
    names: str
    after: str
    company: str
    cues: Lexicon

    @property
    def text(self) -> str:
        return self.before + self.names + self.after

    @cached_property
    def role(self) -> str:
        """The role in "Owner: Ann Lee", "Ann Lee, the owner" or "led by Head Chef Ann Lee"."""
        return self._role_after or self._role_before

    @cached_property
    def _role_after(self) -> str:
        cues = self.cues
        glued, *parts = SEPARATOR.split(self.after.rstrip("."))
        for words in map(str.split, parts[: not glued.strip()]):
            role = " ".join(dropwhile(is_stop_word, words))
            if role[:1].isupper() and not parts[1:]:
                return role if is_role_text(role, cues, _TITLE_WORDS) else ""
            return role if _is_job_title(role, cues) else ""
        return ""

    @cached_property
    def _role_before(self) -> str:
        cues, role = self.cues, last_phrase(self.before)
        if UNSPACED_RUN.search(self.before[-1:]) and cues.without("role", role):
            return ""  # with no spaces, where the job title starts cannot be told
        label = self.before.rstrip(" :–—-")
        is_label = label != self.before.rstrip() and not SEPARATOR.search(label)
        if is_label and cues.starts("role", label) and is_role_text(label, cues, _TITLE_WORDS):
            return label
        first, _, rest = role.partition(" ")
        role = rest if any(cues.equals(x, first) for x in ("first_person", "before_role")) else role
        # Two other words in lower case are part of the sentence: "we often welcome singer".
        if not _is_job_title(role, cues) or (role.islower() and " " in cues.without("role", role)):
            return ""
        # "Owner and operator" is one role.
        head, _, joiner = self.before.rpartition(role)[0].rstrip().rpartition(" ")
        other = last_phrase(head) if _joins(joiner, cues) else ""
        return f"{other} {joiner} {role}" if _is_job_title(other, cues) else role

    @cached_property
    def is_subject(self) -> bool:
        """Whether the sentence starts with it, but for a role, "Meet" or an opening clause."""
        words = self.before.removesuffix(f"{self._role_before} ").split()
        lead = " ".join(words)
        if lead.endswith(",") and lead.count(",") == 1:
            return self.after[:1] == " " and self.after[1:2].islower()
        is_article = len(words) == 1 and is_stop_word(lead) and not self._follows("before_place")
        return not words or is_article or bool(self.cues.pattern("meet").fullmatch(self.before))

    @property
    def is_entry(self) -> bool:
        """Whether the sentence has nothing but the names, and perhaps a role after them."""
        return not self.before and fold(self.after) == fold(self._role_after)

    @property
    def is_titled(self) -> bool:
        """Whether its role is a title, as in "Chef Ann". German capitalises every noun."""
        return self._role_before[:1].isupper() and self.cues.language != "de"

    @property
    def is_announced(self) -> bool:
        """Whether a role or words such as "I am" show that even a rare word here is a name."""
        if any(map(self.follows_pattern, ("i_am", "introduces"))):
            return True
        return self._follows("role") and self.before[-2:-1] not in ",."

    @cached_property
    def _company_words(self) -> set[str]:
        return set(company_words(self.company))

    def _follows(self, cue: str) -> bool:
        words = fold(self.before).split()[-3:]
        return any(end == len(words) for _, end in self.cues.spans(cue, " ".join(words)))

    def follows_pattern(self, name: str) -> bool:
        """Tell whether a pattern of the language ends where the names start."""
        return any(x.end() == len(self.before) for x in self.cues.pattern(name).finditer(self.text))

    def _is_filler(self, word: str) -> bool:
        is_known = is_stop_word(word) or word.isdigit() or word in self._company_words
        return is_known or any(self.cues.equals(x, word) for x in _FILLERS)

    def _beyond(self, cue: str) -> list[str] | None:
        """The words on the far side of a cue that belongs to the name, the nearest first.

        It belongs to the name if at most one telling word parts them. None if there is no such cue.
        """
        cues = self.cues
        before, after = fold(self.before).split()[-_REACH:], fold(self.after).split()[:_REACH]
        for start, end in reversed(cues.spans(cue, " ".join(before))):
            # In "We opened near Ann Lee's", it is not Ann who opened.
            is_taken = start > 0 and cues.equals("the_company", before[start - 1])
            if not is_taken and self._count_telling(before[end:]) <= 1:
                return before[:start][::-1]
        for start, end in cues.spans(cue, " ".join(after))[:1]:
            is_taken = any(cues.contains(x, " ".join(after[:start])) for x in ("we", "conjunction"))
            is_passive = cues.contains("passive", " ".join(after[: end + 1]))
            if not (is_taken or is_passive) and self._count_telling(after[:start]) <= 1:
                return after[end:]
        return None

    def _count_telling(self, words: list[str]) -> int:
        # The lists of stop words lack many articles and prepositions, which are short.
        return sum(len(x) > 3 and not self._is_filler(x) for x in words)

    @property
    def _has_the_business(self) -> bool:
        """Whether the sentence starts as "The practice of Ann Lee" does."""
        *lead, business, joiner = ["", "", *fold(self.before).split()]
        is_first = all(not x or is_stop_word(x) or len(x) < 3 for x in lead)
        return is_first and len(joiner) < 4 and self.cues.equals("business", business)

    @property
    def is_a_pet(self) -> bool:
        """Tell "our terrier Rex" and "Rex, a lively terrier" from "Ann, a dog groomer"."""
        apposition = self.after[2:] if self.after.startswith(", ") else ""
        is_after = self._follows("pet") and self.before[-2:-1].isalpha()
        return " " not in self.names and (is_after or names_a("pet", apposition, self.cues))

    @property
    def _runs_into_the_company(self) -> bool:
        """Whether the name starts inside the company's and goes on, as in "Hotel Rosa Verona"."""
        before, own = fold(self.before).split(), fold(self.names).split()
        firm = fold(self.company).split()
        return not self.role and any(
            before[-n:] + own[: len(firm) - n] == firm and len(own) > len(firm) - n
            for n in range(1, len(firm))
        )

    def _names_another_firm(self, words: list[str]) -> bool:
        """Tell whether folded words start with a proper name that is not the company's."""
        capitals = {fold(x) for x in re.findall(r"\w+", self.text)[1:] if x[0].isupper()}
        words = [
            *dropwhile(lambda x: is_stop_word(x) and not self.cues.equals("before_place", x), words)
        ]
        name = [*takewhile(capitals.__contains__, words)]
        return self._company_words.isdisjoint(name) and not all(map(self._is_filler, name))

    @cached_property
    def signs(self) -> Signs:
        """What the sentence says of the name, wherever the sentence stands."""
        cues, before, after = self.cues, self.before, self.after
        words_before, words_after = before.split(), after.split()
        around = f"{before} {after}"
        # "We are" with one name gives the firm's, or goes on: "We are Van Gogh lovers".
        is_several = "&" in self.names or cues.contains("conjunction", self.names)
        is_self = self.follows_pattern("i_am") or (is_several and self.follows_pattern("we_are"))
        is_ours = cues.contains("we", around) or has_phrase(fold(around), fold(self.company))
        has_role = bool(self.role) or ends_with_role(before.rstrip("の"), cues)
        lead = before.removesuffix(f"{self._role_before} ").rstrip()
        is_our_own = any(
            cues.equals("we", x) and not any(cues.equals(y, x) for y in ("the_company", "singular"))
            for x in (*lead.split()[-1:], *words_before[-2:])
        )
        # A firm with a person's name is founded and contacted too.
        is_firm = has_phrase(fold(strip_accents(self.company)), plain_name(self.names, cues))
        charge = None if is_firm else self._beyond("in_charge")
        employer = cues.after("role", " ".join(words_after[:_REACH]), _REACH // 2).split()
        is_elsewhere = self._names_another_firm(charge or []) or (
            bool(self._role_after)
            and not ends_with_role(self._role_after, cues)
            and self._names_another_firm(employer)
        )
        is_serving = not is_firm and self._beyond("serves_reader") is not None
        follows = self.follows_pattern("introduces") and not is_elsewhere
        is_in_charge = charge is not None or self._has_the_business
        is_in_charge = is_in_charge and not (is_elsewhere or self._follows("before_place"))
        beyond = [x for x in charge or () if len(x) > 3 and x.isalpha()]
        beside = [*beyond[:3], *words_before[-6:], *words_after[:6]]
        # "Our timber comes from sawmills run by Ann Lee" is not about who runs this business.
        is_of_business = (
            has_phrase(fold(around), fold(self.company))
            or is_our_own
            or cues.contains("business", " ".join(beside))
            or (is_ours and (not charge or bool(cues.pattern("is_a").search(before))))
            or (follows and cues.contains("in_charge", " ".join(words_before[:2])))
        )
        has_role_after = cues.contains("role", " ".join(words_after[:_REACH]))
        touching = [*words_before[1:][-1:], *words_after[: after[:1] == " "]]
        # "Ann Lee Trained" is a tag, whatever stands before it.
        is_tag = (
            after[:1] == " "
            and any(word_score(x) < -1 and _may_be_in_a_name(x, cues) for x in words_after[:1])
            and not is_firm
            and self.text.istitle()
        )
        # In "CFO Ann Lee Company", the name is the employer's.
        is_a_firm = after[1:].istitle() and after[0] == " " and not is_firm
        is_a_firm &= any(cues.equals(x, after) for x in ("business", "legal_form"))
        near = " ".join(fold(before).split()[-_REACH // 2 :] + fold(after).split()[: _REACH // 3])
        return {
            Sign.ROLE_IN_SENTENCE: has_role,
            # In "We built it for the chef Ann Lee", the role is not one in this company.
            Sign.KNOWN_BY_TRADE: bool(self._role_before)
            and before.endswith(" ")
            and lead[-1:].isalpha()
            and not self.is_titled
            and not (self.is_subject or is_our_own or is_in_charge or is_serving),
            Sign.AFTER_OUR: is_our_own and (has_role or before.rstrip()[-2:].isupper()),
            Sign.TITLE_FOLLOWS: bool(cues.pattern("honorific_after").match(after.lstrip())),
            Sign.OUR_SENTENCE: is_ours,
            Sign.FOLLOWS_A_CUE: (follows or is_in_charge) and (is_of_business or not is_ours),
            Sign.INTRODUCED: (follows or is_in_charge) and (is_of_business or is_self),
            Sign.SERVES_THE_READER: is_serving,
            Sign.SAYS_I_AM: is_self,
            Sign.NO_PERSON: self.is_a_pet,
            Sign.ELSEWHERE: is_elsewhere,
            Sign.SPOKEN_OF: cues.contains("outsider", near) and not is_self,
            Sign.PART_OF_A_LONGER_NAME: is_a_firm
            or is_tag
            or self._runs_into_the_company
            or (not has_role and any(_may_be_in_a_name(x, cues) for x in touching)),
            Sign.STREET: cues.contains("street", " ".join(words_before[-2:] + words_after[:1]))
            or bool(_HOUSE_NUMBER.match(after))
            or (self._follows("before_place") and not has_role_after),
            Sign.LONG_AGO: bool(_LONG_AGO.search(self.text)),
        }

    @property
    def presents_a_person(self) -> bool:
        """Whether the sentence says who this is to the company or to its customers."""
        signs = self.signs
        has_title = bool(self._role_before) and (
            self.is_subject or self.is_titled or not self.before.endswith(" ")
        )
        has_title = has_title or self.cues.contains("business", self.role)
        is_told = any(signs[x] for x in (Sign.INTRODUCED, Sign.SERVES_THE_READER, Sign.SAYS_I_AM))
        is_place = signs[Sign.STREET] or signs[Sign.PART_OF_A_LONGER_NAME]
        return (has_title or is_told) and not is_place


def find_phrases(
    text: str, company: str, cues: Lexicon, *, lone_names: bool
) -> Iterator[tuple[Phrase, list[Phrase]]]:
    """Yield each list of names in a sentence, such as "Ann and Tom Lee", with each of its names.

    A given name counts without a surname only with `lone_names`.
    """

    def phrase(start: int, end: int) -> Phrase:
        return Phrase(text[:start], text[start:end], text[end:], company, cues)

    full = list(find_names(text, cues))
    lone = [
        (start, end)
        for start, end in (find_lone_names(text, cues) if lone_names else ())
        if not any(a < end and start < b for a, b in full)
        and fold(text[start:end]) != fold(company)
    ]
    lists: list[list[tuple[int, int]]] = []
    for start, end in sorted(full + lone):
        between = text[lists[-1][-1][1] : start] if lists else ""
        # After a comma a lone word may be the person's town.
        is_listed = between == ", " and ((start, end) in full) == (lists[-1][-1] in full)
        if is_listed or _joins(between.removeprefix(","), cues):
            lists[-1].append((start, end))
        else:
            lists.append([(start, end)])
    for spans in lists:
        whole = phrase(spans[0][0], spans[-1][1])
        names = [phrase(*x) for x in spans] if spans[1:] else [whole]
        is_name = any(x in full for x in spans) or any(word_score(x.names) >= 1 for x in names)
        if is_name or whole.is_announced:
            yield whole, names


def names_a(kind: str, text: str, cues: Lexicon) -> bool:
    """Tell whether a text starts with one of a kind, as "a lively terrier who" does with a pet."""
    words = dropwhile(is_stop_word, fold(re.split("[,.;!]", text)[0]).split())
    noun = [*takewhile(lambda x: not is_stop_word(x), words)]
    ends = (end for start, end in cues.spans(kind, " ".join(noun)) if start < _TITLE_WORDS)
    # A "dog lover" is no dog, and a "salon owner" no salon. A short word may be a pronoun.
    is_last = any(len("".join(noun[end : end + 1])) <= _SHORT_WORD for end in ends)
    return is_last and not cues.contains("role", " ".join(noun))


def is_about_a(kind: str, text: str, name: str, cues: Lexicon) -> bool:
    """Tell whether a paragraph says that its subject is one of a kind: "He is a lively terrier"."""
    for sentence in sentences(text):
        verb = cues.pattern("is_a").search(sentence)
        subject = sentence[: verb.start()].strip() if verb else ""
        is_same = subject == name or cues.pattern("third_person").fullmatch(subject)
        if verb and is_same and names_a(kind, sentence[verb.end() :], cues):
            return True
        if cues.contains(kind, sentence):
            return False  # from here on, "he" may be the person's dog
    return False


def company_words(company: str) -> list[str]:
    """Return the folded words of a company's name, without those such as "the"."""
    return [word for word in fold(company).split() if not is_stop_word(word)]


def last_phrase(text: str) -> str:
    """Return the words after the last punctuation mark or word such as "by"."""
    words = SEPARATOR.split(text.rstrip(" ,:：|·–—-の").rpartition("，")[2])[-1].split()[::-1]
    return " ".join([*takewhile(lambda x: not is_stop_word(x), words)][::-1])


def _is_job_title(text: str, cues: Lexicon) -> bool:
    return is_role_text(text, cues, _ROLE_WORDS) and ends_with_role(text, cues)


def _joins(text: str, cues: Lexicon) -> bool:
    """Tell whether the text between two names is "and" or "&"."""
    return word_count(text) < 2 and (text.strip() == "&" or cues.equals("conjunction", text))


def _may_be_in_a_name(word: str, cues: Lexicon) -> bool:
    """Tell whether a word beside a name makes it a school's or a prize's: "Ann Lee Award"."""
    is_plain = word.rstrip(".").istitle() and word.rstrip(".").isalpha()
    is_cue = any(cues.contains(x, word) for x in ("role", "in_charge", "serves_reader"))
    return (is_plain and word_score(word) < 1 and not is_cue) or cues.equals("legal_form", word)
