"""A small invented company, and what an honest model says of it."""

import json

from tests.company.building import html

_MENU = (
    "<nav><a href='/'>Home</a><a href='/about'>About</a><a href='/services'>Services</a>"
    "<a href='/pricing'>Pricing</a><a href='/team'>Team</a><a href='/faq'>FAQ</a>"
    "<a href='/contact'>Contact</a></nav>"
)
BODIES = {
    "/": """<h1>Ashgrove Joinery</h1><p>Ashgrove Joinery is a workshop in Ludlow that makes
        staircases and repairs sash windows for owners of period houses.</p>""",
    "/about": """<h1>About</h1><p>We were founded in 2004 by two boatbuilders. We work only with
        oak and larch from woods within 30 miles of the workshop.</p>
        <p>We do not offer kitchen fitting.</p>
        <p>Every staircase has a guarantee of ten years.</p>
        <p>Over the years we have restored the windows of Teme Hall.</p>""",
    "/services": """<h1>Our services</h1>
        <h2>Staircases</h2><p>We design, build and fit oak staircases to measure.</p>
        <h2>Sash window repair</h2><p>We splice rotten frames and renew cords and weights.</p>
        <h2>Garden gates</h2><p>We make larch gates and hang them on forged hinges.</p>""",
    "/pricing": """<h1>Pricing</h1><table><tr><th>Item</th><th>Price</th></tr>
        <tr><td>Site survey</td><td>£85</td></tr><tr><td>Cord renewal</td><td>£140</td></tr>
        <tr><td>Frame splice</td><td>£260</td></tr></table>
        <p>Last winter's offer, draught sealing at <del>£95</del>, is over.</p>""",
    "/team": """<h1>Our team</h1><div><h3>Imogen Pryce</h3><p>Managing Director</p></div>
        <div><h3>Tobias Wrenn</h3><p>Workshop Manager</p></div>""",
    "/faq": """<h1>FAQ</h1><h2>How long does a staircase take?</h2>
        <p>About 6 weeks from the survey to the fitting.</p>
        <h2>Do you work on listed buildings?</h2><p>Yes, once consent has been granted.</p>""",
    "/contact": """<h1>Contact</h1><p>Phone: <a href="tel:+442079460321">+44 20 7946 0321</a></p>
        <p>Email: <a href="mailto:hello@ashgrove.example">hello@ashgrove.example</a></p>
        <address>12 Corve Street, Ludlow SY8 1DA</address>""",
}


def pages(**changed):
    """`about="..."` gives that page another body, and `about=None` removes it."""
    bodies = BODIES | {f"/{name}": body for name, body in changed.items()}
    return {
        path: html(
            f"{path[1:].title() or 'Home'} | Ashgrove Joinery",
            f"<main>{body}</main>",
            header=_MENU,
        )
        for path, body in bodies.items()
        if body is not None
    }


def said(kind, text=None, *quotes, **more):
    return {"kind": kind, "text": text, "quotes": list(quotes), **more}


TIMBER = "The company works only with oak and larch from woods within 30 miles."
GUARANTEE = "Each staircase has a guarantee of ten years."
HONEST = {
    "/": [
        said(
            "overview",
            "Ashgrove Joinery, a workshop in Ludlow, makes staircases and repairs sash windows "
            "for the owners of period houses.",
            "in Ludlow that makes staircases and repairs sash windows for owners of period houses",
        )
    ],
    "/about": [
        said("overview", TIMBER, "We work only with oak and larch from woods within 30 miles"),
        said("client", None, "we have restored the windows of Teme Hall", name="Teme Hall"),
        said("note", GUARANTEE, "Every staircase has a guarantee of ten years", group="Guarantees"),
    ],
    "/services": [
        said(
            "service",
            "Oak staircases designed, built and fitted to measure.",
            "We design, build and fit oak staircases to measure.",
            name="staircases",
        ),
        said("service_item", "renew cords and weights", name="Sash window repair"),
    ],
}


def path_of(page):
    return "/" + page["url"].split("/", 3)[3]


def answering(statements):
    """A scripted reply: what `statements` has for the path of each page in the prompt."""

    def reply(prompt):
        sent = json.loads(prompt)["pages"]
        return {
            "facts": [s | {"page": p["id"]} for p in sent for s in statements.get(path_of(p), ())]
        }

    return reply


def paths_sent(server):
    """The pages sent since this was last asked."""
    paths = [path_of(page) for prompt in server.prompts for page in json.loads(prompt)["pages"]]
    server.requests.clear()
    return paths
