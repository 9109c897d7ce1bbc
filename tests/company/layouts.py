"""Invented pages in the layouts that themes and site builders give, with what each states."""

from tests.company.building import html

INTRO = "<h1>Larch Works</h1><p>Larch Works is a family firm that looks after homes in Kendal.</p>"
INTROS = {
    "en": INTRO,
    "de": "<h1>Larch</h1><p>Wir sind ein Familienbetrieb und kümmern uns um Ihr Dach.</p>",
    "ru": "<h1>Ларч</h1><p>Мы семейная фирма и уже много лет заботимся о вашей крыше.</p>",
}
SERVICES = ["Roof Repair", "Gutter Cleaning", "Loft Insulation"]
TEXT = "We come out, look at the job and finish it within a week."
PEOPLE = {"Mira Okafor": "Founder", "Tom Hale": "Site Manager", "Ines Varga": "Bookkeeping"}
ASKED = {
    "Do you work weekends?": "Only on Saturdays.",
    "Are you insured?": "Yes, for all of our work.",
    "How do I pay?": "By card or by transfer.",
}
PRICES = {"Roof check": "£80", "Gutter clean": "£45", "Tile swap": "£25"}


def each(template, entries):
    """The template for each entry. It may use {0}, {1}, {n}, {slug} and {text}."""
    pairs = entries.items() if isinstance(entries, dict) else [(x, "") for x in entries]
    return "".join(
        template.format(*pair, n=n, slug=f"p{n}", text=TEXT) for n, pair in enumerate(pairs, 1)
    )


def home(body, lang="en", **parts):
    return {"/": html("Larch Works", f"<main>{INTROS[lang]}{body}</main>", lang=lang, **parts)}


def inner(path, title, body, lang="en"):
    menu = f'<nav><a href="/">Home</a><a href="{path}">{title}</a></nav>'
    page = html(f"{title} | Larch Works", f"<main>{body}</main>", header=menu, lang=lang)
    return home("", lang, header=menu) | {path: page}


def pages_of(names, folder="/"):
    return {
        f"{folder}p{n}": html(name, f"<main><h1>{name}</h1><p>{name}: {TEXT}</p></main>")
        for n, name in enumerate(names, 1)
    }


CARDS = each("<div class='card'><h3>{0}</h3><p>{text}</p></div>", SERVICES)
LINKED = each("<div><h3>{0}</h3><p>{text}</p><a href='/{slug}'>Read more</a></div>", SERVICES)
PERKS = each("<div><h3>{0}</h3><p>{text}</p></div>", ["Fair Rates", "Tidy Crew", "Local Roots"])
DROPDOWN = each("<li><a href='/{slug}'>{0}</a></li>", SERVICES)

SERVICE_LAYOUTS = {
    "section named by its id": home(
        f"<section id='services'><h2>Care for every roof</h2>{CARDS}</section>"
    ),
    "section named by the menu": home(
        f"<div id='rec12'><h2>Care for every roof</h2>{CARDS}</div><div><h2>Why</h2>{PERKS}</div>",
        header="<nav><a href='#rec12'>Services</a><a href='#c'>Contact</a></nav>",
    ),
    "anchor before the section": home(
        f"<a name='s'></a><div><h2>Care for every roof</h2>{CARDS}</div><h2>Why</h2>{PERKS}",
        header="<nav><a href='/#s'>Services</a></nav>",
    ),
    "cards named by their class": home(
        "<h2>Care for every roof</h2>" + CARDS.replace("'card'", "'col service-item'")
    ),
    "label above the heading": home(
        f"<div><span>Our Services</span><h2>Care for every roof</h2></div><div>{CARDS}</div>"
    ),
    "small heading above a large one": home(
        f"<div><h6>Services</h6><h1>Care for every roof</h1></div><div>{CARDS}</div>"
    ),
    "large heading above a small one": home(
        f"<div><h2>Services</h2><h3>Care for every roof</h3><p>{TEXT}</p></div>"
        + CARDS.replace("h3", "h4")
    ),
    "subtitle in the items' own tag": home(
        f"<section><div><h2>Services</h2><h3>Care for every roof</h3></div><div>{CARDS}</div>"
        "</section>"
    ),
    "items at the title's level": home(
        f"<section><h2>Our Services</h2><p>{TEXT}</p><div>{CARDS.replace('h3', 'h2')}</div>"
        f"</section><section><h2>Our Story</h2><p>{TEXT}</p></section>"
    ),
    "items above the title's level": home(
        f"<section><h4>Our Services</h4><div>{CARDS}</div></section><h2>Why</h2>{PERKS}"
    ),
    "titles that are not headings": home(
        "<div class='a-title'>Services</div>"
        + (CARDS + "<div class='b-title'>Why choose us</div>" + PERKS)
        .replace("<h3", "<div class='name'")
        .replace("</h3", "</div")
    ),
    "utility classes": home(
        "<div class='py-20'><div class='text-4xl'>What we do</div><div class='grid'>"
        + each(
            "<div class='p-6'><div class='text-sm'>0{n}</div><div class='text-xl font-bold'>{0}"
            "</div><div class='text-sm'>{text}</div></div>",
            SERVICES,
        )
        + "</div></div><div class='py-20'><div class='text-4xl'>Our story</div></div>"
    ),
    "numbered titles": home(
        "<h2>Services</h2>" + each("<h3>0{n}. {0}</h3><p>{text}</p>", SERVICES)
    ),
    "bold name and text in one item": home(
        "<h2>Our services</h2><ul>" + each("<li><b>{0}</b> – {text}</li>", SERVICES) + "</ul>"
    ),
    "names that end in a colon": home(
        "<h2>Our services</h2>" + each("<p><strong>{0}:</strong> {text}</p>", SERVICES)
    ),
    "long cards": home(
        "<h2>Our services</h2>"
        + each("<div><h3>{0}</h3>" + "<p>{text}</p>" * 18 + "</div>", SERVICES)
    ),
    "accordion of buttons": home(
        "<h2>Our services</h2>"
        + each("<div><h3><button>{0}</button></h3><div>{text}</div></div>", SERVICES)
    ),
    "selling points before the services": home(
        f"<h2>Why choose our services</h2>{PERKS}<h2>Our services</h2>{CARDS}"
    ),
    "industries under a services title": home(
        "<h2>Solutions</h2>"
        + each("<h3>{0}</h3><p>{text}</p>", ["Retail", "Healthcare", "Education", "Logistics"])
        + f"<h2>Our services</h2>{CARDS}"
    ),
    "a slogan that says solutions": home(
        f"<section><h2>Smart solutions for busy people</h2>{PERKS}</section>"
        f"<section><h2>Our services</h2>{CARDS}</section>"
    ),
    "title and names also in the template": {
        path: html(
            "Larch Works",
            f"<main>{body}</main>",
            header="<nav><a href='/#'>Services</a><a href='/about'>About</a></nav>",
            footer=f"<footer>{each('<p>{0}</p>', SERVICES)}</footer>",
        )
        for path, body in {
            "/": f"{INTRO}<h2>Services</h2>{CARDS}",
            "/about": f"<p>About. {TEXT}</p>",
            "/contact": f"<p>Contact. {TEXT}</p>",
        }.items()
    },
    "the company's name says services": home(
        f"<h2>Trust Larch Services</h2>{PERKS}<h2>Our range of roof services</h2>{CARDS}",
        head="<meta property='og:site_name' content='Larch Services'>",
    ),
    "groups of cards": inner(
        "/services",
        "Services",
        "<h1>Services</h1><h2>Outside</h2>"
        + each("<h3>{0}</h3><p>{text}</p>", SERVICES[:2])
        + "<h2>Inside</h2>"
        + each("<h3>{0}</h3><p>{text}</p>", SERVICES[2:]),
    ),
    "list with prices": home("<h2>Services</h2><ul>" + each("<li>{0} – from £{n}0", SERVICES)),
    "cards that are links": home(
        "<h2>Services</h2>"
        + each("<a href='/{slug}'><div class='a'>{0}</div><p>{text}</p></a>", SERVICES)
    )
    | pages_of(SERVICES),
    "cards as articles with headers": home(
        "<h2>Services</h2>"
        + each("<article><header><h2>{0}</h2></header><p>{text}</p></article>", SERVICES)
    ),
    "cards in the next section": home(
        "<section><div><h2>Our services</h2></div></section><section><div>"
        + CARDS.replace("h3", "h2")
        + f"</div></section><section><div><h2>Our story</h2><p>{TEXT}</p></div></section>"
    ),
    "a copy for each screen size": home(
        "<div><h2>Services</h2></div>" * 2 + f"<div>{CARDS}</div>" * 2
    ),
    "title split by a break": home(f"<h2>Our<br>Services</h2>{CARDS}"),
    "names split by a break": home(
        "<h2>Services</h2>" + CARDS.replace("Roof ", "Roof<br>").replace("Loft ", "Loft<br> ")
    ),
    "names that end in a full stop": home("<h2>Services.</h2>" + CARDS.replace("</h3>", ".</h3>")),
    "tabs": home(
        "<h2>Services</h2><ul class='nav nav-tabs'>"
        + each("<li><a href='#{slug}'>{0}</a></li>", SERVICES)
        + "</ul>"
        + each("<div id='{slug}'><p>{text}</p></div>", SERVICES)
    ),
    "a sentence and a list": inner(
        "/about",
        "About",
        "<p>For twenty years now, in and around the town, our services include:</p><ul>"
        + each("<li>{0};</li>", SERVICES),
    ),
    "dropdown under a button": home(
        "", header=f"<nav><div><button>Services ▾</button><ul>{DROPDOWN}</ul></div></nav>"
    )
    | pages_of(SERVICES),
    "dropdown with a column of industries": home(
        "",
        header=f"<nav><div><p>Solutions</p><ul>{DROPDOWN}</ul><div><p>By industry</p>"
        "<ul><li><a href='/x/p1'>Hotels</a><li><a href='/x/p2'>Farms</a></ul></div></div></nav>",
    )
    | pages_of(SERVICES)
    | pages_of(["Hotels", "Farms"], "/x/"),
    "dropdown under a longer name": home(
        "", header=f"<nav><ul><li><a href='#'>Roofing Services</a><ul>{DROPDOWN}</ul></ul></nav>"
    )
    | pages_of(SERVICES),
    "footer column with no pages": home(
        "",
        footer="<footer><div><h4>Our Services</h4><ul>"
        + each("<li><a href='#'>{0}</a></li>", SERVICES)
        + "</ul></div><div><h4>Company</h4><a href='#'>Careers</a></div></footer>",
    ),
    "cards that lead to pages": home(f"<h2>Care for every roof</h2>{LINKED}") | pages_of(SERVICES),
    "page with a longer name": inner(
        "/roofing-services", "Roofing Services", f"<h1>Roofing Services</h1>{CARDS}"
    ),
    "page of sections": inner(
        "/services",
        "Services",
        "<h1>Services</h1>"
        + each(
            "<h2>{0}</h2><p>{text}</p><h3>Included</h3><ul><li>Survey {n}<li>Report {n}</ul>",
            SERVICES,
        )
        + f"<h2>Ready to start?</h2><p>{TEXT}</p>",
    ),
    "page with a long opening": inner(
        "/services", "Services", "<h1>Services</h1>" + f"<p>{TEXT}</p>" * 8 + CARDS
    ),
    "page of groups": inner(
        "/services",
        "Services",
        f"<h1>Services</h1><h2>Care for every roof</h2><div>{CARDS}</div>"
        f"<h2>Why choose us</h2><div>{PERKS}</div><h2>Get a quote</h2>",
    ),
}

TEAM_CARDS = each("<div><img alt='{0}'><h4>{0}</h4><span>{1}</span></div>", PEOPLE)
TEAM_LAYOUTS = {
    "section named by its id": home(
        f"<section id='team'><h2>Good hands</h2>{TEAM_CARDS}</section>"
    ),
    "cards named by their class": home(
        "<h2>Good hands</h2>" + TEAM_CARDS.replace("<div>", "<div class='team-member'>")
    ),
    "about page with no title": inner("/about", "About", f"<h2>Good hands</h2>{TEAM_CARDS}"),
    "names at the title's level": inner(
        "/about",
        "About",
        f"<div><h2>Meet the team</h2><p>{TEXT}</p></div>"
        + each("<div><h2>{0}</h2><p>{1}</p></div>", PEOPLE),
    ),
    "roles in larger headings": inner(
        "/team", "Team", each("<div><h5>{0}</h5><h3>{1}</h3></div>", PEOPLE)
    ),
    "captions": inner(
        "/team", "Team", each("<figure><figcaption>{0}<br>{1}</figcaption></figure>", PEOPLE)
    ),
    "role inside the heading": inner(
        "/team", "Team", each("<div><h3>{0} <span>{1}</span></h3></div>", PEOPLE)
    ),
    "name and role in spans": inner(
        "/team", "Team", each("<div><span>{0}</span> <span>{1}</span></div>", PEOPLE)
    ),
    "cards in a list": inner(
        "/team", "Team", each("<li><div class='t-name'>{0}</div><div class='d'>{1}</div>", PEOPLE)
    ),
    "slash between": inner("/team", "Team", each("<p>{0} / {1}</p>", PEOPLE)),
    "table": inner("/team", "Team", "<table>" + each("<tr><td>{0}<td>{1}", PEOPLE) + "</table>"),
    "cards in a testimonial slider": inner(
        "/team", "Team", TEAM_CARDS.replace("<div>", "<div class='elementor-testimonial'>")
    ),
    "page with a longer name": inner("/roofing-team", "Our Roofing Team", TEAM_CARDS),
}

H3_FAQ = each("<h3>{0}</h3><p>{1}</p>", ASKED)
FAQ_LAYOUTS = {
    "in a post": home("")
    | {"/blog/moss": html("Moss", f"<article><h1>Moss</h1><h2>FAQs</h2>{H3_FAQ}</article>")},
    "section named by its id": home(f"<section id='faq'><h2>Good to know</h2>{H3_FAQ}</section>"),
    "long title": home(
        f"<h2>Frequently asked questions about roof repair in and around Kendal</h2>{H3_FAQ}"
    ),
    "checkbox toggles": home(
        "<h2>FAQ</h2>"
        + each("<div><input type=checkbox><label>{0}</label><div>{1}</div></div>", ASKED)
    ),
    "icon after the question": home(
        "<h2>FAQ</h2>" + each("<div><button>{0} <span>▼</span></button><div>{1}</div></div>", ASKED)
    ),
    "icon and number before it": home(
        "<h2>FAQ</h2>" + each("<div><h4><i>+</i> 0{n} {0}</h4><div>{1}</div></div>", ASKED)
    ),
    "aria accordion with no title": home(
        each("<div><button aria-expanded=false>{0}</button><div hidden>{1}</div></div>", ASKED)
    ),
    "answers in hidden spans": home(
        "<h2>FAQ</h2>" + each("<div><h3>{0}</h3><span style='display:none'>{1}</span></div>", ASKED)
    ),
    "questions in header elements": {
        "/": html(
            "Larch", f"{INTRO}<h2>FAQ</h2>" + each("<div><header>{0}</header>{1}</div>", ASKED)
        )
    },
    "two sections": home(
        "<h2>Booking FAQ</h2><h3>Do you work weekends?</h3><p>Only on Saturdays.</p>"
        "<h3>Are you insured?</h3><p>Yes, for all of our work.</p>"
        "<h2>Payment FAQ</h2><h3>How do I pay?</h3><p>By card or by transfer.</p>"
    ),
    "a style for each question": inner(
        "/faq", "FAQ", each("<div><div class='css-a{n}x'>{0}</div><p>{1}</p></div>", ASKED)
    ),
    "mixed styles": inner(
        "/faq",
        "FAQ",
        "<h3>Do you work weekends?</h3><p>Only on Saturdays.</p><h3>Are you insured?</h3>"
        "<p>Yes, for all of our work.</p><p><b>How do I pay?</b></p><p>By card or by transfer.</p>",
    ),
    "a copy for each screen size": home(
        "<h2>FAQ</h2>" + each("<div>" + "<div><p>{0}</p></div>" * 2 + "<p>{1}</p></div>", ASKED)
    ),
    "microdata": home(
        each(
            "<div itemscope itemtype='https://schema.org/Question'><h3 itemprop=name>{0}</h3>"
            "<div itemprop=acceptedAnswer>{1}</div></div>",
            ASKED,
        )
    ),
    "before a closing call": home(
        f"<div><div>FAQ</div>{H3_FAQ}</div><div><h3>Like what you see?</h3><p>Ring us.</p></div>"
    ),
    "no title at all": inner("/ordering", "Ordering", each("<p><b>{0}</b><br>{1}</p>", ASKED)),
    "in a sidebar": home(f"<aside><h2>FAQ</h2>{H3_FAQ}</aside>"),
    "help page": inner("/help", "Help", f"<h1>Help</h1>{H3_FAQ}"),
}


def priced(template):
    return inner("/prices", "Prices", "<h1>Prices</h1>" + each(template, PRICES))


PRICE_LAYOUTS = {
    "grid of cells": priced("<div>{0}</div><div>{1}</div>"),
    "columns of a row": priced("<div><div><h4>{0}</h4></div><div><h4>{1}</h4></div></div>"),
    "price in the heading": priced("<h3>{0} <span>{1}</span></h3><p>{text}</p>"),
    "price in brackets": priced("<li>{0} ({1})</li>"),
    "lines of one paragraph": priced("{0} - {1}<br>"),
    "dotted leaders": priced("<p>{0} ........ {1}</p>"),
    "underscores": priced("<p>{0}_______{1}</p>"),
    "spans in a row": priced("<li><span>{0}</span><span></span><span>{1}</span></li>"),
    "price first": priced("<p>{1} – {0}</p>"),
    "price above and below": priced(
        "<div><span>{1}</span><div class='item-title'>{0}</div><div>Any house</div>"
        "<div>{1}</div></div>"
    ),
    "duration between": priced("<div><p>{0}</p><p>1 hr 30 min</p><p>{1}</p><a>Book</a></div>"),
    "struck by its class": priced(
        "<div><h3>{0}</h3><div class='table__original-price'>£99</div><div>{1}</div></div>"
    ),
    "hidden tabs": priced("<div role=tabpanel hidden><dl><dt>{0}<dd>{1}</dl></div>"),
    "section named by its id": home(
        "<section id='pricing'><h2>No surprises</h2>" + each("<p>{0} – {1}</p>", PRICES)
    ),
    "on the services page": inner(
        "/services", "Services", each("<div><h3>{0}</h3><p>{text}</p><p>{1}</p></div>", PRICES)
    ),
    "list under a services title": home("<h2>Services</h2>" + each("<p>{0} – {1}</p>", PRICES)),
    "page with a longer name": inner(
        "/roofing-prices", "Roofing Prices", each("<p>{0}: {1}</p>", PRICES)
    ),
}


def contact(body, lang="en"):
    return inner("/contact", "Contact", body, lang)


def footed(body, lang="en"):
    return home("", lang, footer=f"<footer>{body}</footer>")


# The kind of fact, the site, and all the values that it gives of that kind.
CONTACT_LAYOUTS = {
    "spelled with words": (
        "email",
        contact("<p>Email: hello at firm dot example</p>"),
        ["hello@firm.example"],
    ),
    "spaces round the sign": (
        "email",
        contact("<p>Email: hello @ firm.example</p>"),
        ["hello@firm.example"],
    ),
    "label run into it": (
        "email",
        contact("<p><b>Email</b><a href='mailto:hi@firm.example'>hi@firm.example</a><i>Phone</i>"),
        ["hi@firm.example"],
    ),
    "phone run into it": (
        "email",
        footed("<span>01539 555014</span><span>hi@firm.example</span><span>kendal</span>"),
        ["hi@firm.example"],
    ),
    "designer on the same line": (
        "email",
        footed("<p>© Larch | hi@firm.example | Website by <a href='mailto:a@px.example'>Px</a>"),
        ["hi@firm.example"],
    ),
    "a stranger on the contact page": (
        "email",
        contact(
            "<p>hi@firm.example</p><h3>Data protection officer</h3><p>dpo@audit-house.example</p>"
        ),
        ["hi@firm.example"],
    ),
    "a theme's link behind an icon": (
        "email",
        footed("<p>hi@firm.example</p><a href='mailto:info@pixeltheme.example'><i></i></a>"),
        ["hi@firm.example"],
    ),
    "only in a policy": (
        "email",
        inner("/privacy", "Privacy", "<p>Write to office@larchworks.example about your data.</p>"),
        ["office@larchworks.example"],
    ),
    "in a contact block with a slogan": (
        "email",
        home(
            "<section id='contact'><h2>Say hello</h2><p>larch.kendal@gmail.com</p></section>"
            + f"<p>{TEXT}</p>" * 30
        ),
        ["larch.kendal@gmail.com"],
    ),
    "bare number in a top bar": (
        "phone",
        home("", header="<header><i></i> 01539 555014</header>"),
        ["01539 555014"],
    ),
    "number in spaced groups": (
        "phone",
        footed("<p>502 555 0142</p><p>Company no 09876123</p>"),
        ["502 555 0142"],
    ),
    "fax named after its number": (
        "phone",
        contact("<p>(502) 555-0142</p><p>(502) 555-0143 (fax)</p>"),
        ["(502) 555-0142"],
    ),
    "fax shown by an icon": (
        "phone",
        contact("<p>(502) 555-0142</p><p><i class='fa fa-fax'></i> (502) 555-0143</p>"),
        ["(502) 555-0142"],
    ),
    "russian number with no label": (
        "phone",
        footed("<p>8 800 555-01-42</p><p>ИНН 7701000142</p>", "ru"),
        ["+7 800 555-01-42"],
    ),
    "call in the middle of the home page": (
        "phone",
        home(
            f"<p>{TEXT}</p>" * 9 + "<a href='tel:5025550142'>(502) 555-0142</a>" + "<p>x</p>" * 30
        ),
        ["(502) 555-0142"],
    ),
    "street with no usual ending": (
        "address",
        footed("<p>410 Broadway<br>Denver, CO 80203</p>"),
        ["410 Broadway, Denver, CO 80203"],
    ),
    "house with no number": (
        "address",
        footed("<p>The Old Forge, Mill Lane, Kendal LA9 4AB</p>"),
        ["The Old Forge, Mill Lane, Kendal LA9 4AB"],
    ),
    "in capitals": (
        "address",
        footed("<p>12 ELM ST<br>DENVER, CO 80203</p>"),
        ["12 ELM ST, DENVER, CO 80203"],
    ),
    "german street with no usual ending": (
        "address",
        footed("<p>Lindenhof 4<br>50667 Köln</p>", "de"),
        ["Lindenhof 4, 50667 Köln"],
    ),
    "german address on one line": (
        "address",
        footed("<p>Larch GmbH · Große Bleiche 4 · 55116 Mainz</p>", "de"),
        ["Große Bleiche 4, 55116 Mainz"],
    ),
    "russian street with no word for it": (
        "address",
        footed("<p>г. Тверь, Советская, д. 4</p>", "ru"),
        ["г. Тверь, Советская, д. 4"],
    ),
    "address element": (
        "address",
        footed("<address>Plot 14, Harbour Estate<br>Mombasa, Kenya</address>"),
        ["Plot 14, Harbour Estate, Mombasa, Kenya"],
    ),
    "link to a map": (
        "address",
        footed("<a href='https://maps.google.com/?q=x'>Keizersgracht 12, 1015 CS Amsterdam</a>"),
        ["Keizersgracht 12, 1015 CS Amsterdam"],
    ),
    "others in a legal notice": (
        "phone",
        inner(
            "/impressum",
            "Impressum",
            "<p>Hohe Str. 12<br>50667 Köln</p><h2>Kontakt</h2><p>Telefon: +49 221 471055</p>"
            "<h2>Redaktion</h2><p>Textwerk Meier, Tel. +49 221 998877</p>",
            "de",
        ),
        ["+49 221 471055"],
    ),
    "the team's own profiles": (
        "social",
        home(each("<p>{0} <a href='https://linkedin.com/in/{slug}'>LinkedIn</a></p>", PEOPLE)),
        [],
    ),
    "two offices": (
        "address",
        contact(
            "<h3>Kendal</h3><p>4 Mill Lane<br>Kendal<br>Cumbria<br>LA9 4AB</p>"
            "<h3>Leeds</h3><p>Unit 2<br>9 Quay Street<br>Leeds LS1 4AB</p>"
        ),
        ["4 Mill Lane, Kendal, Cumbria, LA9 4AB", "Unit 2, 9 Quay Street, Leeds LS1 4AB"],
    ),
}
