"""The names that [facts] in corrections.toml may use, and the values that each takes."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from kbcrawler.company.facts import Kind
from kbcrawler.company.shape import Section
from kbcrawler.errors import UsageError

FIELDS: dict[str, Kind | Section] = {
    "company": Kind.NAME,
    "overview": Kind.OVERVIEW,
    "founded": Kind.FOUNDED,
    "headquarters": Kind.HEADQUARTERS,
    "industry": Kind.INDUSTRY,
    "company_type": Kind.COMPANY_TYPE,
    "services": Section.SERVICES,
    "process": Section.PROCESS,
    "industries": Section.INDUSTRIES,
    "team": Section.TEAM,
    "clients": Kind.CLIENT,
    "partners": Kind.PARTNER,
    "case_studies": Kind.CASE_STUDY,
    "clients_and_partners": Section.CLIENTS,
    "pricing": Section.PRICING,
    "faqs": Section.FAQS,
    "email": Kind.EMAIL,
    "phone": Kind.PHONE,
    "address": Kind.ADDRESS,
    "website": Kind.WEBSITE,
    "office_hours": Kind.OFFICE_HOURS,
    "response_time": Kind.RESPONSE_TIME,
    "social_media": Kind.SOCIAL,
    "contact_form": Kind.CONTACT_FORM,
    "contact": Section.CONTACT,
    "notes": Section.NOTES,
}
# The document's own headings and labels, and other names that people reach for.
_OTHER_NAMES = {
    "name": "company",
    "company_name": "company",
    "company_overview": "overview",
    "how_it_works": "process",
    "our_process": "process",
    "how_it_works_our_process": "process",
    "industries_served": "industries",
    "team_leadership": "team",
    "clients_partners": "clients_and_partners",
    "partners_integrations": "partners",
    "prices": "pricing",
    "pricing_engagement_models": "pricing",
    "faq": "faqs",
    "e_mail": "email",
    "emails": "email",
    "phones": "phone",
    "telephone": "phone",
    "hours": "office_hours",
    "opening_hours": "office_hours",
    "social": "social_media",
    "contact_information": "contact",
    "additional_notes": "notes",
}


def field_named(key: str) -> str | None:
    """The field that a key means, whatever its case and separators."""
    name = "_".join(re.findall(r"[^\W_]+", key.lower()))
    return name if name in FIELDS else _OTHER_NAMES.get(name)


def check_fields(facts: Mapping[str, object]) -> None:
    """Raises UsageError for a key that names no field, or a value that a field cannot take."""
    seen: dict[str, str] = {}
    for key, value in facts.items():
        field = field_named(key)
        if field is None:
            near = get_close_matches(key.lower(), [*FIELDS, *_OTHER_NAMES], n=1, cutoff=0.5)
            hint = f" Did you mean {field_named(near[0])!r}?" if near else ""
            raise UsageError(
                f"[facts] has no field {key!r}.{hint} The fields are: {', '.join(FIELDS)}."
            )
        if seen.setdefault(field, key) != key:
            raise UsageError(f"[facts] sets {field} twice: as {seen[field]!r} and as {key!r}.")
        _check_value(key, field, value)


def _check_value(key: str, field: str, value: object) -> None:
    if field == "company" and not (isinstance(value, str) and value.strip()):
        raise UsageError(f"[facts] {key} must be the company's name, in quotes.")
    items = [value]
    if isinstance(value, Mapping | list):
        items = list(value.values() if isinstance(value, Mapping) else value)
    if any(isinstance(item, bool | Mapping | list) for item in items):
        raise UsageError(
            f"[facts] {key} must be a text, a list of texts or a table of texts. "
            'To leave it out of the document, set it to "".'
        )
    if field == "phone" and any(not isinstance(item, str) for item in items):
        raise UsageError(f"[facts] {key} must be in quotes: a bare number loses its + sign.")
