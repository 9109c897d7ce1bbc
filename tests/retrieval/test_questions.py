import pytest

from kbcrawler.errors import UsageError
from kbcrawler.retrieval.questions import Question, read_questions

EXPECTED = [Question("Wann öffnet ihr, bitte?", "/hours"), Question("Price?", "", "£4.50")]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "q.csv").write_bytes(text.encode(encoding))
    return read_questions(tmp_path / "q.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'question,expected\n"Wann öffnet ihr, bitte?",/hours\nPrice?,£4.50\n',
        '"Wann öffnet ihr, bitte?",/hours\r\n\r\nPrice?,£4.50',
        "Our checks;;\n;;\nFrage;Seite;Text\nWann öffnet ihr, bitte?;/hours;\nPrice?;;£4.50\n;;\n",
        "Question ID\tExpected text\tQuestion\texpected_url\tNotes\n"
        "1\t\tWann öffnet ihr, bitte?\t/hours\tcheck\n2\t£4.50\tPrice?\n",
        "Question;Expected page or text\nWann öffnet ihr, bitte?;/hours\nPrice?;£4.50",
    ],
)
def test_every_way_of_saving_gives_the_same_questions(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == EXPECTED


@pytest.mark.parametrize("cell", ["example.com/a", "https://example.com", "a/b.html", "faq/", "/"])
def test_an_address_is_a_page(tmp_path, cell):
    assert read(tmp_path, f"Where?,{cell}") == [Question("Where?", cell)]


@pytest.mark.parametrize("cell", ["24/7", "hi@example.com", "and/or", "£5/month", "Node.js"])
def test_text_that_resembles_an_address_is_text(tmp_path, cell):
    assert read(tmp_path, f"What?,{cell}") == [Question("What?", "", cell)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no questions"),
        ("question,page\n", "no questions"),
        ("question,page\nWhen?,/a\nWhere?,\n", "line 3: the question has no expected"),
        ("question,page\n,/a\n", "line 2: the question is empty"),
        ("question,expected\nWhen, roughly?,/a\n", "line 2: .* quotation marks"),
        ("When, roughly?,at nine\n", "line 1: .* quotation marks"),
        ("When?,/a\n" * 5001, "limit is 5000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, text)
