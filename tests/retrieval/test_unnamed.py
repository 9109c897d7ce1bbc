"""A quotation answers "Who is the manager?" only if it names somebody."""

import pytest

from kbcrawler.retrieval.fact_answers import FactBook
from kbcrawler.retrieval.intents import Intent, Request
from kbcrawler.store.database import Store
from kbcrawler.store.versions import current
from tests.retrieval.bakery import publish


@pytest.mark.parametrize(
    ("asked", "text", "is_unnamed"),
    [
        (("manager",), "We have a skilled team. It manages every order.", True),
        (("manager", "shop"), "We have a skilled team. It manages every order.", True),
        (("manager", "shop"), "The shop is run by Ines Varga.", False),
        (("manager",), "Manager: Ines", False),
        (("customers",), "We bake for schools and hotels.", False),
    ],
)
def test_a_role_needs_a_name_even_if_no_team_is_known(tmp_path, asked, text, is_unnamed):
    with Store.open(publish(tmp_path / "kb")) as store:
        book = FactBook(current(store))
        assert book.leaves_unnamed([Request(Intent.PERSON, "en", asked)], text) == is_unnamed
