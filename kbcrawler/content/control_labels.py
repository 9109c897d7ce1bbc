"""Recognises the wording of buttons and forms, in text that markup has shown to be no content."""

from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.words import word_count

# A longer button names what it offers.
_MOST_WORDS_OF_INVITATION = 5


def asks_to_subscribe(text: str) -> bool:
    """Tell whether a form's text is about a newsletter or an account."""
    return ANY_LANGUAGE.contains("mailing", text)


def instructs(text: str) -> bool:
    """Tell whether a line of a form says how to fill it in, or what came of sending it."""
    return (
        "* required" in text.lower()
        or ANY_LANGUAGE.contains("form_instruction", text)
        or ANY_LANGUAGE.starts("form_instruction_start", text)
    )


def names_a_control(text: str) -> bool:
    """Tell whether a line of a header or footer is like "Follow us" or "Powered by"."""
    return (
        ANY_LANGUAGE.starts("control_start", text)
        or ANY_LANGUAGE.contains("control", text)
        or ANY_LANGUAGE.pattern("site_credit").search(text) is not None
    )


def only_invites(label: str) -> bool:
    """Tell whether a button is like "Book now", and not "Get a free quote" or a service's name."""
    return (
        word_count(label) <= _MOST_WORDS_OF_INVITATION
        and ANY_LANGUAGE.starts("invitation_start", label)
        and not any(map(str.isdigit, label))
        and not ANY_LANGUAGE.contains("free", label)
    )
