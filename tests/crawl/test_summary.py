from dataclasses import asdict

from kbcrawler.publishing.summary import summary
from kbcrawler.publishing.validation import validate


def report_of(tokens, left=0):
    return {
        **{name: {} for name in ("reasons", "examples", "subdomains")},
        **dict.fromkeys(["warnings", "sitemaps", "other_versions"], ()),
        "source": "https://example.com/",
        "folder": "kb",
        "run": "crawl",
        "result": "published",
        "resumed": False,
        "version": 1,
        "totals": {"kept": 3},
        "cap": {"max_pages": 3, "reached": left > 0, "left": left},
        "chunks": {"total": len(tokens), "min": min(tokens), "max": max(tokens), "avg": 40},
        "validation": asdict(validate(tokens, (350, 750))),
    }


def test_a_small_site_gets_no_note_that_it_cannot_act_on():
    report = report_of([20, 40, 60])
    assert len(report["validation"]["warnings"]) == 2
    headline, *rows = summary(report).splitlines()
    assert headline == "Published version 1 of https://example.com/."
    assert [row.split()[0] for row in rows] == ["Kept", "Chunks", "Files"]


def test_a_large_site_is_told_which_option_helps():
    shown = summary(report_of([40] * 5001, left=7))
    assert "7 URLs left. Raise --max-pages" in shown
    assert shown.endswith("--exclude can narrow the crawl.")
