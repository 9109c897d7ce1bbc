import pytest

from kbcrawler.config.sites import load_sites
from kbcrawler.errors import UsageError


def read(tmp_path, text):
    (tmp_path / "sites.toml").write_text(text, "utf-8")
    return [
        (e.start, e.arguments["company"], e.settings) for e in load_sites(tmp_path / "sites.toml")
    ]


@pytest.mark.parametrize("site", ['"example.com"', "example.com", 'sites."example.com"'])
@pytest.mark.parametrize("again", ['"example.com"', "example.com"])
def test_a_host_may_be_written_in_two_ways(tmp_path, site, again):
    text = f'[{site}]\ncompany\xa0= "Café"\n[{again}.settings]\nDOWNLOAD_DELAY = 5\n'
    assert read(tmp_path, text) == [("https://example.com/", "Café", {"DOWNLOAD_DELAY": 5})]


def test_two_values_for_one_site_are_refused(tmp_path):
    with pytest.raises(UsageError, match="'company' stands twice"):
        read(tmp_path, '["example.com"]\ncompany = "A"\n[example.com]\ncompany = "B"\n')
