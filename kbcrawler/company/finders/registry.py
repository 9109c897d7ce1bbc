"""The list of finders, and the order in which they run.

To add a finder, write a function that takes the `Site` and yields `Fact`s, and add a line for it
to `find_facts`.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Concatenate, ParamSpec, TypeVar

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.addresses import find_addresses, towns
from kbcrawler.company.finders.customers import find_clients, find_industries
from kbcrawler.company.finders.emails import find_emails
from kbcrawler.company.finders.enquiries import find_contact_form, find_response_time
from kbcrawler.company.finders.excerpts import find_topic_pages
from kbcrawler.company.finders.faqs import find_faqs
from kbcrawler.company.finders.hours import find_hours
from kbcrawler.company.finders.notes import find_notes
from kbcrawler.company.finders.overview import find_overview
from kbcrawler.company.finders.phones import find_phones
from kbcrawler.company.finders.places import contact_places
from kbcrawler.company.finders.prices import find_offers, find_prices
from kbcrawler.company.finders.process import find_process
from kbcrawler.company.finders.profile import find_profile
from kbcrawler.company.finders.service_texts import describe_services
from kbcrawler.company.finders.services import find_services
from kbcrawler.company.finders.socials import find_socials
from kbcrawler.company.finders.team import find_people
from kbcrawler.company.finders.ties import doubt_if_untied
from kbcrawler.company.reading.site import Site

logger = logging.getLogger(__name__)
_Found = TypeVar("_Found")
_Arguments = ParamSpec("_Arguments")


def find_facts(site: Site, company: str) -> list[Fact]:
    """Run every finder, giving each what it needs of the others' results."""
    contacts = find_contacts(site, company)
    if site.is_manual:
        # A manual's examples of plans, people and steps are not facts about its publisher.
        facts = _run("FAQs", find_faqs, site, {})
    else:
        people = _run("team", find_people, site, company, contacts)
        others = [company, *(x.subject for x in people if x.subject), *towns(contacts)]
        services = _run("services", find_services, site, others)
        pages = {service.reading.url: service.name for service in services if service.reading}
        offers = _run("prices", find_offers, site, pages)
        facts = [
            *_run("profile", find_profile, site, company),
            *_run("services", describe_services, site, services, company),
            *_run("process", find_process, site, [x.name for x in services]),
            *_run("industries", find_industries, site),
            *_run("prices", find_prices, site, offers, pages),
            *_run("FAQs", find_faqs, site, pages),
            *people,
            *_run("clients", find_clients, site, company),
            *_run("notes", find_notes, site, [x.name for x in services]),
        ]
    return [
        *_run("overview", find_overview, site, company, [x for x in facts if x.kind != Kind.FAQ]),
        *facts,
        *contacts,
        *_run("links to pages", find_topic_pages, site),
    ]


def find_contacts(site: Site, company: str) -> list[Fact]:
    """Find the ways to reach the company."""
    return _run("contacts", _contacts, site, company)


def _contacts(site: Site, company: str) -> Iterator[Fact]:
    places = list(contact_places(site, company))
    addresses = find_addresses(site, places)
    emails = find_emails(site, company, places)
    phones = find_phones(site, places, addresses, emails)
    yield from emails
    yield from (doubt_if_untied(fact, site, company) for fact in (*phones, *addresses))
    yield from find_hours(site, places, addresses)
    yield from find_response_time(site, places)
    yield from find_socials(site, company, places, phones)
    yield from find_contact_form(site)


def _run(
    topic: str,
    finder: Callable[Concatenate[Site, _Arguments], Iterable[_Found]],
    site: Site,
    /,
    *args: _Arguments.args,
    **kwargs: _Arguments.kwargs,
) -> list[_Found]:
    """Markup that trips one finder costs its facts, not the crawl."""
    try:
        return list(finder(site, *args, **kwargs))
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError):
        logger.debug("Reading the %s failed", topic, exc_info=True)
        site.failed.append(topic)
        return []
