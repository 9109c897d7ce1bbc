"""Which entries of a site's menus are its services, and which its industries."""

import pytest

from tests.company.building import document, html
from tests.company.layouts import SERVICES, home
from tests.company.widgets import nest

TRADES = ["Farms", "Schools", "Hotels"]
USES = ["Storm Season", "Selling a House"]


def path(name):
    return "/" + name.lower().replace(" ", "-")


def links(names, template="<li>{}</li>"):
    return "".join(template.format(f"<a href='{path(name)}'>{name}</a>") for name in names)


def dropdown(label, names, more=""):
    return f"<li><a href='#'>{label}</a><ul>{links(names)}{more}</ul></li>"


def nav(*dropdowns):
    return f"<nav><ul>{''.join(dropdowns)}</ul></nav>"


def built(folder, header, names=(), footer=""):
    pages = {path(x): html(x, f"<h1>{x}</h1>") for x in (*SERVICES, *TRADES, *USES, *names)}
    return document(folder, home("", header=header, footer=footer) | pages)


OTHER = "<a href='/farms'>Our yard</a>"
MENUS = {
    "webflow": nest(
        "navbar w-nav",
        "<nav>"
        + nest(
            "w-dropdown",
            nest("w-dropdown-toggle", "<div>Services</div>")
            + f"<nav class='w-dropdown-list'>{links(SERVICES, '{}')}</nav>",
        )
        + f"{OTHER}</nav>",
    ),
    "squarespace": "<header><nav>"
    + nest(
        "header-nav-item--folder",
        "<a href='/services'>Services</a>" + nest("folder", links(SERVICES, "<div>{}</div>")),
    )
    + f"<div>{OTHER}</div></nav></header>",
    "shopify": "<header><nav><ul><li><details><summary><span>Services</span></summary>"
    f"<ul>{links(SERVICES)}</ul></details></li><li>{OTHER}</li></ul></nav></header>",
    "elementor footer": nest(
        "elementor elementor-location-footer",
        nest("column", nest("widget", "<h4>Services</h4>") + f"<ul>{links(SERVICES)}</ul>")
        + nest("column", OTHER),
    ),
    "columns in one box": f"<footer><div><h4>Company</h4><ul>{links(USES)}</ul><h4>Services</h4>"
    f"<ul>{links(SERVICES)}</ul><h4>Yards</h4><ul>{links(TRADES)}</ul></div></footer>",
    "tilda submenu": "<div id='t-header'><nav><ul><li><a href='#submenu:a'>Services</a>"
    + nest("t-menusub > t-menusub__menu", f"<ul>{links(SERVICES)}</ul>")
    + f"</li><li>{OTHER}</li></ul></nav></div>",
    "uses beside products": nav(dropdown("Products", SERVICES), dropdown("Solutions", USES)),
    "solutions alone": nav(dropdown("Solutions", SERVICES)),
    "column of roles": nav(dropdown("Solutions", SERVICES, dropdown("By role", USES))),
}


@pytest.mark.parametrize("menu", MENUS)
def test_the_services_of_a_menu(tmp_path, menu):
    assert built(tmp_path, MENUS[menu]).subjects("service") == SERVICES


@pytest.mark.parametrize(
    ("label", "entry"),
    [
        ("Products", "What's new"),
        ("Products", "Range Overview"),
        ("Products", "Larch vs Alder"),
        ("Solutions", "Small business"),
        ("Services", "The Roof Blog"),
        ("Shop", "Shipping"),
        ("Shop", "Store Locator"),
    ],
)
def test_an_entry_that_is_not_for_sale(tmp_path, label, entry):
    result = built(tmp_path, nav(dropdown(label, [*SERVICES, entry])), [entry])
    assert result.subjects("service") == SERVICES


def test_industries_stay_industries_in_a_footer_that_mixes_them_in(tmp_path):
    header = nav(dropdown("Solutions", SERVICES, dropdown("By industry", TRADES)))
    footer = f"<footer><div><h4>Solutions</h4><ul>{links(SERVICES + TRADES)}</ul></div></footer>"
    result = built(tmp_path, header, footer=footer)
    assert result.subjects("service") == SERVICES
    assert result.subjects("industry_served") == TRADES


def test_a_menu_of_industries_under_another_name(tmp_path):
    trades = ["Healthcare", "Retail", "Fintech", "Farms"]
    header = nav(dropdown("Services", SERVICES), dropdown("Expertise", trades))
    assert built(tmp_path, header, trades).subjects("service") == SERVICES
