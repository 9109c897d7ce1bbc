"""Every finder, each given what it needs of the others' results."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.addresses import find_addresses
from kbcrawler.company.finders.availability import find_contact_form, find_hours, find_response_time
from kbcrawler.company.finders.customers import find_clients, find_industries
from kbcrawler.company.finders.emails import find_emails
from kbcrawler.company.finders.faqs import find_faqs
from kbcrawler.company.finders.notes import find_notes, find_topic_pages
from kbcrawler.company.finders.overview import find_overview
from kbcrawler.company.finders.phones import find_phones
from kbcrawler.company.finders.places import contact_places
from kbcrawler.company.finders.prices import find_offers, find_prices
from kbcrawler.company.finders.process import find_process
from kbcrawler.company.finders.profile import find_profile
from kbcrawler.company.finders.service_texts import describe_services
from kbcrawler.company.finders.services import guessed_services, list_services, plans_as_services
from kbcrawler.company.finders.socials import find_socials
from kbcrawler.company.finders.team import find_people
from kbcrawler.company.reading.site import Site

logger = logging.getLogger(__name__)
_Found = TypeVar("_Found")


def _tried(site: Site, topic: str, find: Callable[[], Iterable[_Found]]) -> list[_Found]:
    """Markup that trips one finder costs its facts, not the crawl."""
    try:
        return list(find())
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError):
        logger.debug("Reading the %s failed", topic, exc_info=True)
        site.failed.append(topic)
        return []


def _contacts(site: Site, company: str) -> Iterator[Fact]:
    places = list(contact_places(site, company))
    addresses = find_addresses(site, places)
    phones = find_phones(site, places, addresses)
    yield from find_emails(site, company, places)
    yield from (*phones, *addresses, *find_hours(site, places), *find_response_time(site, places))
    yield from find_socials(site, company, places, phones)
    yield from find_contact_form(site)


def find_contacts(site: Site, company: str) -> list[Fact]:
    return _tried(site, "contacts", lambda: _contacts(site, company))


def _offer(site: Site, company: str) -> list[Fact]:
    listed = _tried(site, "services", lambda: list_services(site))
    names = {service.reading.url: service.name for service in listed if service.reading}
    offers = _tried(site, "prices", lambda: find_offers(site, names))

    def described() -> Iterator[Fact]:
        services = listed or plans_as_services(offers, site) or guessed_services(site)
        return describe_services(services, site, company)

    return [
        *_tried(site, "services", described),
        *_tried(site, "process", lambda: find_process(site)),
        *_tried(site, "industries", lambda: find_industries(site)),
        *_tried(site, "prices", lambda: find_prices(site, offers, names)),
        *_tried(site, "FAQs", lambda: find_faqs(site, names)),
    ]


def find_facts(site: Site, company: str) -> list[Fact]:
    """A manual's examples of plans, people and steps are not facts about its publisher."""
    if site.is_manual:
        facts = _tried(site, "FAQs", lambda: find_faqs(site, {}))
    else:
        facts = [
            *_tried(site, "profile", lambda: find_profile(site, company)),
            *_offer(site, company),
            *_tried(site, "team", lambda: find_people(site, company)),
            *_tried(site, "clients", lambda: find_clients(site, company)),
            *_tried(site, "notes", lambda: find_notes(site)),
        ]
    said = [fact for fact in facts if fact.kind is not Kind.FAQ]
    return [
        *_tried(site, "overview", lambda: find_overview(site, company, said)),
        *facts,
        *find_contacts(site, company),
        *_tried(site, "links to pages", lambda: find_topic_pages(site)),
    ]
