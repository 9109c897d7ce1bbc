"""Every finder, each given what it needs of the others' results."""

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.addresses import find_addresses
from kbcrawler.company.finders.availability import find_contact_form, find_hours, find_response_time
from kbcrawler.company.finders.customers import find_clients, find_industries
from kbcrawler.company.finders.emails import find_emails
from kbcrawler.company.finders.faqs import find_faqs
from kbcrawler.company.finders.notes import find_notes, find_topic_pages
from kbcrawler.company.finders.offers import find_offers
from kbcrawler.company.finders.overview import find_overview
from kbcrawler.company.finders.people import find_people
from kbcrawler.company.finders.phones import find_phones
from kbcrawler.company.finders.places import contact_places
from kbcrawler.company.finders.prices import find_prices
from kbcrawler.company.finders.process import find_process
from kbcrawler.company.finders.profile import find_profile
from kbcrawler.company.finders.service_texts import describe_services
from kbcrawler.company.finders.services import guessed_services, list_services, plans_as_services
from kbcrawler.company.finders.socials import find_socials
from kbcrawler.company.reading.site import Site


def find_contacts(site: Site, company: str) -> list[Fact]:
    places = list(contact_places(site, company))
    addresses = find_addresses(site, places)
    phones = find_phones(site, places, addresses)
    return [
        *find_emails(site, company, places),
        *phones,
        *addresses,
        *find_hours(site, places),
        *find_response_time(site, places),
        *find_socials(site, company, places, phones),
        *find_contact_form(site),
    ]


def _offer(site: Site, company: str) -> list[Fact]:
    services = list_services(site)
    names = {service.reading.url: service.name for service in services if service.reading}
    offers = find_offers(site, names)
    services = services or plans_as_services(offers, site) or guessed_services(site)
    return [
        *describe_services(services, site, company),
        *find_process(site),
        *find_industries(site),
        *find_prices(site, offers, names),
        *find_faqs(site, names),
    ]


def find_facts(site: Site, company: str) -> list[Fact]:
    """A manual's examples of plans, people and steps are not facts about its publisher."""
    if site.is_manual:
        facts = list(find_faqs(site, {}))
    else:
        facts = [
            *find_profile(site, company),
            *_offer(site, company),
            *find_people(site, company),
            *find_clients(site, company),
            *find_notes(site),
        ]
    overview = find_overview(site, company, [fact for fact in facts if fact.kind is not Kind.FAQ])
    return [*overview, *facts, *find_contacts(site, company), *find_topic_pages(site)]
