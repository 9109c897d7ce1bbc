import csv
import json
import re

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from kbcrawler.cli.main import main
from kbcrawler.delivery.export_formats import csv_file, file_name, markdown_with_front_matter
from kbcrawler.store.database import Store
from tests.retrieval.bakery import PAGES, SITE, publish

DOCUMENT = "## Contact\n\nCall 020 7946 0000."
EDITED = {
    **{path: (text, {"fetched": "2026-05-01T00:00:00+00:00"}) for path, text in PAGES.items()},
    "/hours": "# Opening hours\n\nWe now open at 6:00 every day.",
}
del EDITED["/team"]


@pytest.fixture
def kb(tmp_path):
    return publish(tmp_path / "kb", document=DOCUMENT)


def run(*args, code=0):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def export(kb, kind, to, *args):
    return json.loads(run("export", kb, "--format", kind, "--to", to, "--json", *args).stdout)


def refused(kb, kind, to, *args, code=1):
    return run("export", kb, "--format", kind, "--to", to, *args, code=code).stderr


def lines(path):
    return {row["id"]: row for row in map(json.loads, path.read_text("utf-8").splitlines())}


def front_matter(text):
    return yaml.safe_load(text.split("---")[1])


def sources(folder):
    return {front_matter(path.read_text("utf-8"))["source"]: path for path in folder.glob("*-*.md")}


def set_faqs(kb, answers):
    blank = {"detail": "", "group": "", "origin": "site", "rank": 1, "unconfirmed": False}
    evidence = [{"source": f"{SITE}/faq", "quote": ""}]
    facts = [
        {"kind": "faq", "subject": question, "value": answer, "evidence": evidence, **blank}
        for question, answer in answers.items()
    ]
    with Store.open(kb) as store:
        values = (json.dumps({"facts": facts}), store.meta.head)
        store.db.execute("UPDATE versions SET facts = ? WHERE version = ?", values)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_json_lines_hold_the_chunks_and_the_documents_sections(kb, tmp_path, endpoint):
    export(kb, "jsonl", tmp_path / "new" / "plain.jsonl")
    plain = lines(tmp_path / "new" / "plain.jsonl")
    assert [row["source"] for row in plain.values()][-2:] == [f"{SITE}/team", "knowledge_base.md"]
    assert not endpoint.requests

    assert export(kb, "jsonl", tmp_path, "--vectors")["model"] == "counting"
    for key, row in lines(tmp_path / "records.jsonl").items():
        assert np.linalg.norm(row.pop("embedding")) == pytest.approx(1, abs=1e-3)
        assert row == plain.pop(key) | {"embedding_model": "counting"}
    assert not plain


@pytest.mark.parametrize("rolled_back", [False, True])
def test_changes_turn_the_old_json_lines_into_the_new(kb, tmp_path, rolled_back):
    old, changes, new = (tmp_path / f"{name}.jsonl" for name in ("old", "changes", "new"))
    export(kb, "jsonl", old)
    publish(kb, EDITED, document=DOCUMENT)
    if rolled_back:
        export(kb, "jsonl", old)
        run("rollback", kb)
    result = export(kb, "jsonl", changes, "--since", 1 + rolled_back)
    export(kb, "jsonl", new)
    deleted = (tmp_path / "changes.deleted.txt").read_text().split()
    assert deleted == result["deleted"]
    assert lines(changes).keys() == lines(new).keys() - lines(old).keys()
    assert set(deleted) == lines(old).keys() - lines(new).keys() != set()

    export(kb, "jsonl", changes)
    assert not (tmp_path / "changes.deleted.txt").exists()


def test_a_record_whose_metadata_changed_is_a_change(kb, tmp_path):
    dated = {**PAGES, "/team": (PAGES["/team"], {"published": "2020-01-01"})}
    result = export(publish(kb, dated, document=DOCUMENT), "jsonl", tmp_path / "a", "--since", 1)
    assert (result["written"], result["deleted"]) == (1, [])


def test_a_second_markdown_export_removes_only_its_own_outdated_files(kb, tmp_path):
    folder = tmp_path / "pages"
    export(kb, "markdown", folder)
    first = sources(folder)
    assert first.keys() == {SITE + path for path in PAGES} | {"knowledge_base.md"}
    assert first[f"{SITE}/team"].read_text().endswith(f"---\n\n{PAGES['/team']}\n")
    (folder / "notes.md").write_text("mine")
    with first[f"{SITE}/refunds"].open("a") as file:
        file.write("My remark.")

    publish(kb, {path: text for path, text in EDITED.items() if path != "/refunds"})
    (note,) = export(kb, "markdown", folder)["notes"]
    assert "refunds" in note
    assert first.keys() - sources(folder).keys() == {f"{SITE}/team", "knowledge_base.md"}
    assert "6:00" in first[f"{SITE}/hours"].read_text()
    assert (folder / "notes.md").read_text() == "mine"


def test_an_export_that_was_moved_is_still_brought_up_to_date(kb, tmp_path):
    export(kb, "markdown", tmp_path / "old")
    export(kb, "jsonl", tmp_path / "old")
    moved = (tmp_path / "old").rename(tmp_path / "new")
    export(publish(kb, EDITED), "markdown", moved)
    assert sources(moved).keys() == {SITE + path for path in EDITED}
    export(kb, "jsonl", moved)
    assert "open at 6:00" in (moved / "records.jsonl").read_text("utf-8")


def test_markdown_changes(kb, tmp_path):
    whole, changes = tmp_path / "whole", tmp_path / "changes"
    export(kb, "markdown", whole)
    publish(kb, EDITED, document=DOCUMENT)
    export(kb, "markdown", changes, "--since", 1)
    assert sources(changes).keys() == {f"{SITE}/hours"}
    assert (changes / "deleted.txt").read_text() == sources(whole)[f"{SITE}/team"].name + "\n"

    run("rollback", kb)
    assert export(kb, "markdown", changes, "--since", 2)["deleted"] == []
    assert sources(changes).keys() == {f"{SITE}/hours", f"{SITE}/team"}
    assert export(kb, "markdown", changes, "--since", 1)["written"] == len(sources(changes)) == 0
    assert "holds a whole export" in refused(kb, "markdown", whole, "--since", 2)
    assert len(sources(whole)) == 7


def test_faqs_and_their_changes(kb, tmp_path):
    answers = {"Open?": "Yes.", "Café?": "- One\n- Two", "Gone?": "Soon.", "Unanswered?": ""}
    set_faqs(kb, answers)
    export(kb, "faq-csv", tmp_path / "all.csv")
    before = {row["question"]: row for row in rows(tmp_path / "all.csv")}
    assert [row["answer"] for row in before.values()] == ["Yes.", "• One\n• Two", "Soon."]

    set_faqs(publish(kb, EDITED), {"Open?": "No.", "Café?": answers["Café?"]})
    result = export(kb, "faq-csv", tmp_path / "changes.csv", "--since", 1)
    assert rows(tmp_path / "changes.csv") == [before["Open?"] | {"answer": "No."}]
    assert result["deleted"] == [before["Gone?"]["id"]]


@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-2+cmd|' /C x'!A0", "@SUM(A1)"])
@pytest.mark.parametrize("before", ["", " ", "\t", "Text;", "Text\n"])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_is_a_formula(formula, before, delimiter):
    entry = dict.fromkeys(("question", "answer", "topic", "source", "id"), before + formula)
    text = b"".join(csv_file([entry])).decode("utf-8-sig")
    cells = [c for row in csv.reader(text.splitlines(True), delimiter=delimiter) for c in row]
    assert text.count(formula) == 5
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_nobody_elses_file_is_replaced(kb, tmp_path):
    mine = tmp_path / "mine.jsonl"
    mine.write_text("mine")
    assert "was not exported from this knowledge base" in refused(kb, "jsonl", mine)
    assert "was not exported" in refused(kb, "faq-csv", kb / "store.sqlite")
    assert "needs a folder" in refused(kb, "markdown", mine, code=2)
    assert "own material" in refused(kb, "faq-csv", kb / "extra" / "faq.csv", code=2)
    assert "no version 7" in refused(kb, "jsonl", tmp_path / "x", "--since", 7)
    assert "Only --format jsonl" in refused(kb, "markdown", tmp_path / "x", "--vectors", code=2)
    assert mine.read_text() == "mine"

    export(kb, "markdown", tmp_path / "pages")
    edited = sources(tmp_path / "pages")[f"{SITE}/refunds"]
    edited.write_text("edited")
    before = {path: path.read_bytes() for path in edited.parent.iterdir()}
    assert edited.name in refused(publish(kb, EDITED), "markdown", edited.parent)
    assert {path: path.read_bytes() for path in edited.parent.iterdir()} == before


def test_a_failed_export_leaves_the_last_one_whole(kb, tmp_path, endpoint):
    path = tmp_path / "out" / "records.jsonl"
    export(kb, "jsonl", path)
    before = path.read_bytes()
    endpoint.script = lambda request: "bicycle" in str(request) and (400, {"error": "no"})
    refused(kb, "jsonl", path, "--vectors")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]
    export(kb, "jsonl", path)


@given(st.text(min_size=1) | st.text("-\"'\\:#\n \x85\x7f\u2028\ufffe", min_size=1))
def test_front_matter_holds_any_title(title):
    text = next(markdown_with_front_matter([{"id": "x", "title": title, "text": "Body"}])).decode()
    assert front_matter(text) == {"title": title}


@given(st.text() | st.text("./\\aA:ж\0", max_size=400))
def test_file_names_are_safe_and_apart(path):
    name = file_name(path, path)
    assert re.fullmatch(r"\w[\w-]*\.md", name) and len(name.encode()) < 130
    assert name.lower() != file_name(path, f"{path}/").lower()
