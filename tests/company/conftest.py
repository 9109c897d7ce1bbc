import pytest

from tests.company.building import OTHER_CARDS


@pytest.fixture
def card(site):
    """What the document says of hedge planting, given the rest of its card.

    The test's own module has the `site` fixture.
    """

    def build(body):
        cards = f"<div><h3>Hedge planting</h3>{body}</div>{OTHER_CARDS}"
        found = site(f"<section><h2>Our services</h2><div>{cards}</div></section>")
        return found.section("Services").split("### ")[1].removeprefix("Hedge planting").strip()

    return build
