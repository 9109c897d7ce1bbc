import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcrawler.company.audit.check import Audit
from kbcrawler.config.options import Options
from kbcrawler.content.chunk import ChunkSizes
from kbcrawler.publishing.document import Recipe
from kbcrawler.refine.corrections import Corrections
from kbcrawler.text.tokens import count_tokens
from tests.company.building import stored
from tests.company.joinery import BODIES, pages

DOCUMENT = "knowledge_base.md"
BY_A_CHAT_MODEL = """Certainly! Here it is:

```markdown
# Ashgrove Joinery - Company Knowledge Base

> Source: https://firm.example/
> Generated: 2031-02-03

## Company Overview
Based in Ludlow, Ashgrove Joinery is a workshop that builds staircases and repairs sash windows.
It was founded in 2004 by two boatbuilders, and uses oak and larch from within 30 miles.

**Founded:** 2004
**Headquarters**: Ludlow

## Services
### Staircases
**What it is:** Oak staircases, designed, built and fitted to measure.
**Who it’s for:** Owners of period houses.
### Sash Window Repair
**What it is:** Repair of rotten frames.
**What's included:**
* Splicing frames
* Renewing cords and weights
### Garden Gates
**What it is:** Larch gates hung on forged hinges.

## How It Works / Our Process
_No information available on the website._

## Industries Served
*No information available on the website.*

## Team and Leadership
| Name | Role | Notable Background |
|:--|:--|:--|
| **Imogen Pryce** | Managing Director | — |
| Tobias Wrenn | Workshop Manager | |

## Clients & Partners
**Clients:**
- Teme Hall (window restoration)

## Pricing & Engagement Models
| Item | Price |
|---|---|
| Site survey | £85.00 |
| Cord renewal | £140 |
| Frame splice | £260 |

## FAQs
**Q: How long does a staircase take?**
A: About 6 weeks from the survey to the fitting.
**Q: Do you work on listed buildings?**
**A:** Yes, once consent has been granted.
**Q: What does Ashgrove Joinery do?**
A: It makes staircases and repairs sash windows for period houses.
**Q: Where is the company based?**
A: At 12 Corve Street, Ludlow SY8 1DA.
**Q: Is there a guarantee?**
A: Every staircase has a guarantee of ten years.
**Q: Which timber is used?**
A: Only oak and larch from woods within 30 miles.
**Q: How much is a site survey?**
A: A site survey costs £85.
**Q: How do I get in touch?**
A: Call 020 7946 0321 or email hello@ashgrove.example.

## Contact Information
- **Email:** [hello@ashgrove.example](mailto:hello@ashgrove.example)
- **Phone:** +44 (0)20 7946 0321
- **Address:** 12 Corve Street, Ludlow, SY8 1DA
- **Website:** https://firm.example

## Additional Notes
### Good to know
- The workshop does not offer kitchen fitting.
```

Let me know if you would like changes.
"""


class Auditor:
    def __init__(self, folder, site, corrections=None):
        recipe = Recipe(Options(), corrections or Corrections(), ChunkSizes.around())
        version = stored(folder, site, corrections).version
        built = recipe.build(version, None)
        self.text, self.audit = built.markdown, Audit(built, recipe.site(version))

    def found(self, text, level="fault"):
        findings = self.audit.findings(text)
        return [f"{f.section}: {f.message}" for f in findings if f.level == level]

    def mended(self, text):
        return self.audit.mended(text, self.audit.findings(text))


@pytest.fixture(scope="module")
def joinery(tmp_path_factory):
    return Auditor(tmp_path_factory.mktemp("joinery"), pages())


def test_kbcrawler_s_own_document_and_a_faithful_one_by_a_chat_model_pass(joinery):
    assert joinery.found(joinery.text) == joinery.found(joinery.text, "warning") == []
    assert joinery.found(BY_A_CHAT_MODEL) == []


EDITS = [
    ("0321", "0327", "Contact Information: The site does not give"),
    ("+44", "+49", "Contact Information: The site does not give +49"),
    ("hello@", "sales@", "Contact Information: The site does not give sales@"),
    ("12 Corve", "30 Corve", "Contact Information: "),
    ("£140", "£150", "Pricing & Engagement Models: "),
    ("£140", "£260", "Pricing & Engagement Models: "),
    ("£140", "$140", "Pricing & Engagement Models: "),
    ("2004", "2014", "Company Overview: 2014"),
    ("Tobias Wrenn", "Tobias Marsh", 'Team & Leadership: "Tobias Marsh" is not on the site'),
    ("Workshop Manager", "Finance Director", "Team & Leadership: The site does not call"),
    ("6 weeks", "30 weeks", "FAQs: "),
    ("once consent has been granted", "always", "FAQs: The answer to"),
    ("**Q: How long does a staircase take?**", "", "FAQs: The site's FAQ"),
    ("## Industries Served", "", "Industries Served: The section is missing"),
    ("**What it is:** Oak", "Oak", "Services: Staircases lacks: What it is"),
    ("### Staircases", "", 'Services: The service "Staircases" is left out'),
    ("- Company Knowledge Base", "", "Header: The title is missing"),
]
ADDITIONS = [
    ("Services", "### Loft conversions\n**What it is:** Rooms.", '"Loft conversions" is not on'),
    ("Services", "### Window gates", '"Window gates" is not on'),
    ("Services", "Delivery is included nationwide.", "This is not on the site"),
    ("Pricing & Engagement Models", "- **Draught sealing:** £95", "does not give this price"),
    ("Pricing & Engagement Models", "Staircases cost £30.", "does not give this price"),
    ("Clients & Partners", "**Clients:**\n- Ikea", '"Ikea" is not on the site'),
    ("Company Overview", "The workshop makes staircases for Harrods.", '"Harrods"'),
    ("Company Overview", "It works with oak and larch. " * 70, "over the limit of 350"),
    ("FAQs", "**Q: Do you restore antique furniture?**\nA: Yes.", "This is not on the site"),
    ("Additional Notes", "See https://firm.example/shop", "is not on the site"),
]


@pytest.mark.parametrize("by_chat", [False, True])
@pytest.mark.parametrize(("old", "new", "finding"), EDITS)
def test_an_edit_that_the_site_does_not_bear_out_is_a_fault(joinery, by_chat, old, new, finding):
    text = BY_A_CHAT_MODEL if by_chat else joinery.text.replace("“We design", "Oak")
    assert old in text
    faults = joinery.found(text.replace(old, new))
    assert any(fault.startswith(finding) for fault in faults), faults
    assert joinery.found(joinery.mended(text.replace(old, new))) == []


@pytest.mark.parametrize(("section", "added", "finding"), ADDITIONS)
def test_an_invention_is_a_fault_of_its_section(joinery, section, added, finding):
    text = joinery.text.replace(f"## {section}\n", f"## {section}\n\n{added}\n")
    faults = joinery.found(text)
    assert any(fault.startswith(section) and finding in fault for fault in faults), faults
    assert joinery.mended(text) == joinery.text


def test_a_false_stock_line_too_few_faqs_and_a_lost_contact_are_faults(joinery):
    text = re.sub(r"(?m)^\|.*\n|^\*\*(?:Q: Wh.*\nA: |Email).*\n", "", joinery.text)
    faults = "\n".join(joinery.found(text))
    assert "Team & Leadership: The section is empty, but the site has facts" in faults
    assert "FAQs: There are 4 answered FAQs" in faults
    assert "Contact Information: Email is missing: hello@ashgrove.example" in faults


def test_mending_keeps_the_sections_without_a_fault(joinery):
    mended = joinery.mended(BY_A_CHAT_MODEL.replace("£140", "£150"))
    assert "Based in Ludlow" in mended
    assert "- **Cord renewal:** £140" in mended
    assert "Certainly" not in mended


@given(st.data())
def test_any_damage_is_mended(joinery, data):
    lines = joinery.text.splitlines()
    junk = st.sampled_from([*lines, "```", "## ", "| |", "**Q:**", "### ", "+1 555"]) | st.text()
    for _ in range(data.draw(st.integers(1, 6))):
        at = data.draw(st.integers(0, len(lines)))
        lines[at : at + data.draw(st.integers(0, 20))] = data.draw(st.lists(junk, max_size=3))
    assert joinery.found(joinery.mended("\n".join(lines))) == []


def test_the_owner_s_files_and_corrections_are_sources(joinery, tmp_path):
    note = "Apprentices from Hereford College join us for 18 months."
    corrections = Corrections(facts={"phone": "+44 20 7946 0999"})
    owned = Auditor(tmp_path, pages() | {"extra/notes.md": f"# Training\n\n{note}"}, corrections)
    text = owned.text + "\n- Hereford College apprentices join for 18 months.\n"
    assert owned.found(text) == []
    assert len([fault for fault in joinery.found(text) if "0999" in fault or "18" in fault]) == 3
    assert "corrections.toml gives another phone" in "".join(owned.found(joinery.text))


def test_it_lists_what_to_ask_the_client_for(tmp_path):
    site = pages(
        faq=BODIES["/faq"] + "<h2>Do you sell offcuts?</h2><h2>Can I visit?</h2><p>Any day.</p>",
        about=BODIES["/about"],
    )
    site["/about-us"] = site["/about"].replace("2004", "1998")
    auditor = Auditor(tmp_path, site)
    asked = "\n".join(auditor.found(auditor.text, "ask"))
    assert "Industries Served: Material for this section" in asked
    assert 'The answer to "Do you sell offcuts?" (https://firm.example/faq)' in asked
    assert re.search(r'pages disagree. Founded: "2004" \(.*/about\) or "1998"', asked)
    assert auditor.found(auditor.text) == []
    assert (
        "not marked" in auditor.found(auditor.text.replace("[unconfirmed — verify on site]", ""))[0]
    )


def test_the_commands_from_prompt_to_fix(serve, user):
    user.crawl(serve(pages()).url())
    file, own = user.kb / DOCUMENT, user.read(DOCUMENT)

    prompt = user.run("synthesize", user.kb, "--print-prompt", "--max-tokens", 1200)
    assert count_tokens(prompt.stdout) <= 1200
    assert "Pages left out, over the budget" in prompt.stderr
    data = json.loads(prompt.stdout[prompt.stdout.index("\n{") : prompt.stdout.rindex("}") + 1])
    assert "Phone: +44 20 7946 0321" in data["checked"]["contacts"]
    assert "workshop in Ludlow" in data["pages"][0]["text"]

    saved = own.replace("\n", "\r\n").replace(" ", "\xa0").encode("utf-16")
    file.write_bytes(saved)
    assert user.run("audit", user.kb, "--fix", "--json").json["copy"] is None
    assert file.read_bytes() == saved

    wrong = own.replace("**Phone:** +44 20 7946 0321", "**Phone:** +44 20 7946 0821")
    file.write_text(wrong, "utf-8")
    line = wrong.splitlines().index("**Phone:** +44 20 7946 0821") + 1
    assert f"Contact Information, line {line}: " in user.run("audit", user.kb, code=1).stdout
    fixed = user.run("audit", user.kb, "--fix", "--json").json
    assert (user.read(DOCUMENT), user.read(fixed["copy"])) == (own, wrong)

    file.write_text("My own notes", "utf-8")
    again = user.run("synthesize", user.kb, "--json").json
    assert (again["version"], again["changed"]) == (1, False)
    assert (user.read(DOCUMENT), user.read(again["copies"][0])) == (own, "My own notes")

    (user.kb / "corrections.toml").write_text('[facts]\nphone = "+44 20 7946 0999"', "utf-8")
    assert user.run("synthesize", user.kb, "--json").json["version"] == 2
    assert "7946 0999" in user.read(DOCUMENT)
