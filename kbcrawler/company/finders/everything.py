"""Every finder, each given what it needs of the others' results."""

from kbcrawler.company.facts import Fact
from kbcrawler.company.finders.addresses import find_addresses
from kbcrawler.company.finders.availability import find_contact_form, find_hours, find_response_time
from kbcrawler.company.finders.customers import find_clients, find_industries
from kbcrawler.company.finders.emails import find_emails
from kbcrawler.company.finders.faqs import find_faqs
from kbcrawler.company.finders.notes import find_notes, find_topic_pages
from kbcrawler.company.finders.overview import find_overview, find_profile
from kbcrawler.company.finders.people import find_people
from kbcrawler.company.finders.phones import find_phones
from kbcrawler.company.finders.places import contact_places
from kbcrawler.company.finders.prices import find_offers, find_prices
from kbcrawler.company.finders.process import find_process
from kbcrawler.company.finders.services import describe_services, list_services, plans_as_services
from kbcrawler.company.finders.socials import find_socials
from kbcrawler.company.reading.site import Site


def _contacts(site: Site, company: str) -> list[Fact]:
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


def find_facts(site: Site, company: str) -> list[Fact]:
    """A manual's examples of plans, people and steps are not facts about its publisher."""
    facts = [*find_overview(site, company), *_contacts(site, company), *find_topic_pages(site)]
    if site.is_manual:
        return [*facts, *find_faqs(site, {})]
    services = list_services(site)
    names = {service.reading.url: service.name for service in services if service.reading}
    offers = find_offers(site, [service.reading for service in services if service.reading])
    return [
        *facts,
        *find_profile(site, company),
        *describe_services(services or plans_as_services(offers, site), site),
        *find_process(site),
        *find_industries(site),
        *find_people(site, company),
        *find_clients(site, company),
        *find_prices(site, offers, names),
        *find_faqs(site, names),
        *find_notes(site),
    ]
