"""A line that was broken for its looks is read whole, and lines that stand alone stay apart."""

import pytest

from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from tests.company.building import ORIGIN, html, stored


def whole_lines(folder, body):
    version = stored(folder, {"/": html("Fernhill", f"<main>{body}</main>")}).version
    reading = Sources(version, Corrections()).read(f"{ORIGIN}/")
    return [reading.whole(line) for line in reading.content]


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("<h2>Three visits.<br>One garden.</h2>", ["Three visits. One garden.", ""]),
        ("<ul><li>Oak gates,<br>hung on site</li></ul>", ["Oak gates, hung on site", ""]),
        (
            "<p>We dig all</p><p><a href='/x'>beds by hand.</a></p><p>then we rest</p>",
            ["We dig all beds by hand.", "", "then we rest"],
        ),
        (
            "<p>We dig<br>and plant<br>and water<br>every bed. Ask us</p>",
            ["We dig and plant and water every bed. Ask us", "", "", ""],
        ),
        ("<p>We dig in Ely,<br>Soham and March.</p>", ["We dig in Ely, Soham and March.", ""]),
        ("<p>庭の手入れを<br>承ります。</p>", ["庭の手入れを 承ります。", ""]),
        ("<p>We dig,<br>and plant</p><p>every bed.</p>", ["We dig, and plant every bed.", "", ""]),
    ],
)
def test_a_broken_line_is_whole_in_its_first_part(tmp_path, body, lines):
    assert whole_lines(tmp_path, body) == lines


@pytest.mark.parametrize(
    ("template", "lines"),
    [
        ("<p>{}<br>{}</p>", ["Hedge laying", "Tree felling"]),
        ("<p>{}<br>{}</p>", ["庭園管理", "年に二回うかがいます。"]),
        ("<p>{}<br>{}</p>", ["Write to Ida", "ida@fernhill.example"]),
        ("<p>{}<br>{}</p>", ["Kiln Lane, Marion", "www.fernhill.example"]),
        ("<p>{}</p><p>{}</p>", ["Hedge laying", "from $40."]),
        ("<p>{}<br>{}<br>{}<br>{}</p>", ["Our work", "mowing", "pruning", "weeding"]),
        ("<div>{}</div><div>{}</div>", ["mowing", "pruning"]),
        ("<ul><li>{}</li><li>{}</li></ul>", ["mowing", "pruning."]),
        ("<p>{}</p><p>{}</p>", ["• mowing", "• pruning."]),
        ("<h3>{}</h3><p>{}</p>", ["Mowing", "every week in summer."]),
        ("<p>{}</p><h3>{}</h3>", ["Lawns and beds", "and hedges too!"]),
    ],
)
def test_lines_that_stand_alone_are_not_joined(tmp_path, template, lines):
    assert whole_lines(tmp_path, template.format(*lines)) == lines
