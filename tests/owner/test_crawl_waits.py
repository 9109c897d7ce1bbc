"""A crawl is not lost to an edit that is being published."""

from kbcrawler.store.database import EDITS_FOLDER, edit_lock, writer_lock
from tests.sites import page


def test_a_crawl_waits_for_an_edit_and_reads_the_corrections_after_it(user, serve):
    (user.kb / EDITS_FOLDER).mkdir(parents=True)
    site = serve({"/": page("Home", "<p>We close at noon.</p>")})
    with edit_lock(user.kb), writer_lock(user.kb):
        crawl = user.start("crawl", site.url(), "--out", user.kb, "--render", "never")
        assert "Waiting for an edit" in crawl.stderr.readline()
        (user.kb / "corrections.toml").write_text('[[replace]]\nold = "noon"\nnew = "six"')
    crawl.communicate()
    assert "We close at six." in user.text()
