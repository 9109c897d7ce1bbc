"""Which of a page's JSON-LD objects describe the company itself."""

from kbcrawler.company.reading.page import Node, Reading, strings

ORGANIZATION_ENDINGS = (
    *("Organization", "Corporation", "Business", "Store", "Shop", "Restaurant", "Clinic"),
    *("Dentist", "Physician", "Attorney", "LegalService", "ProfessionalService", "Agency"),
    *("School", "Hotel", "Bakery", "Contractor", "Plumber", "Electrician", "AutoRepair", "Salon"),
    *("AccountingService", "FinancialService", "Agent", "Gym", "Club", "Care", "Hospital", "NGO"),
)
# Under these keys stands someone else: a client, a reviewer, a product's maker.
_OTHERS = (
    *("author", "brand", "manufacturer", "memberOf", "sponsor", "funder", "alumniOf", "about"),
    *("itemListElement", "worksFor", "hiringOrganization", "organizer"),
    *("parentOrganization", "affiliation", "mentions", "customer", "location", "item", "creator"),
)


def nested(node: Node, key: str) -> list[Node]:
    """Return the objects under a key, whether it holds one or a list."""
    value = node.get(key)
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]


def organizations(reading: Reading) -> list[Node]:
    """Return the JSON-LD objects that describe the company itself."""
    others = {id(item) for node in reading.nodes for key in _OTHERS for item in nested(node, key)}
    found = [
        node
        for node in reading.nodes
        if id(node) not in others
        and any(kind.endswith(ORGANIZATION_ENDINGS) for kind in strings(node.get("@type")))
    ]
    # Branches share a name. Several names are a directory of other businesses.
    names = {name.lower().partition(" ")[0] for x in found for name in strings(x.get("name"))}
    return found if len(names) < 3 else [x for x in found if x.get("@type") == "Organization"][:1]


def contact_values(reading: Reading, key: str) -> list[str]:
    """Return the company's `email` or `telephone` values, from JSON-LD and microdata."""
    nodes = organizations(reading)
    nodes += [point for node in nodes for point in nested(node, "contactPoint")]
    values = [value for node in nodes for value in strings(node.get(key))]
    return values + [value for name, value in reading.props if name == key]
