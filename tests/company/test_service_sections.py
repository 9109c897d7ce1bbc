"""A service that only a menu names gets the text under its own heading."""

from tests.company.building import document, html

NAMES = ["Stump removal", "Crown lifting", "Hedge laying"]
TEXT = "A grinder takes the stump out to a spade's depth, and the chips are raked level."


def services(tmp_path, body):
    links = "".join(f"<li><a href='/{n}'>{name}</a></li>" for n, name in enumerate(NAMES))
    menu = f"<nav><ul><li><a href='/'>Services</a><ul>{links}</ul></li></ul></nav>"
    pages = {"/": html("Larch", "<main><h1>Larch</h1></main>", header=menu)}
    for n, name in enumerate(NAMES):
        own = body if n == 0 else f"<p>{name} is done in winter, when no birds are nesting.</p>"
        pages[f"/{n}"] = html(name, f"<main><h1>{name}</h1>{own}</main>", header=menu)
    return document(tmp_path, pages).section("Services").split("\n\n### ")[0].split("\n")[2:]


def test_a_text_that_opens_with_a_question_is_quoted_with_it(tmp_path):
    text = f"Is an old stump in your way? {TEXT}"
    assert services(tmp_path, f"<p>{text}</p>") == [f"> {text}"]


def test_a_page_that_is_a_list_of_sentences_gives_that_list(tmp_path):
    items = [TEXT, "The hole is filled with topsoil and sown with grass on the same day."]
    body = "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"
    assert services(tmp_path, body) == [f"- {item}" for item in items]


def test_priced_parts_are_listed_by_name(tmp_path):
    body = "<h3>Small stump</h3><p>£40</p><h3>Large stump</h3><p>£90</p>"
    assert services(tmp_path, body) == ["- Small stump", "- Large stump"]


def test_the_titles_of_a_texts_parts_are_not_listed(tmp_path):
    body = "<h3>Method</h3><p>By machine</p><h3>Hours</h3><p>Mornings</p>"
    assert services(tmp_path, body) == ["See <https://firm.example/0>"]
