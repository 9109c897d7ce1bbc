"""The export formats. To add one, add a row to FORMATS, at the end of this file."""

import csv
import io
import json
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import unquote

from kbcrawler.content.chunk import DOCUMENT_SOURCE
from kbcrawler.store.database import digest
from kbcrawler.store.versions import Version

Entry = dict[str, Any]

FAQ_COLUMNS = ("question", "answer", "topic", "source", "id")
# With its hash, a name stays well under the 255 bytes that file systems allow.
_SLUG_BYTES = 100
# What JSON leaves as it is, but YAML forbids, or a reader takes for the end of a line.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_FORMULA = re.compile(r"[\s\u200b\ufeff]*[=+\-@＝＋－＠]|[\t\r]")
# A spreadsheet that expects semicolons starts a new cell at each, and at each line.
_INNER_FORMULA = re.compile(r"(?<=[;\n\r])(?==|[+\-@][^;\n]{0,40}?[A-Za-z][(|])")


def records(version: Version) -> Iterator[Entry]:
    """Yield an entry for each chunk, and for each section of the company document."""
    return map(asdict, version.records())


def json_text(value: object) -> str:
    """Encode a value as one line of JSON that is valid YAML too."""
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def json_lines(entries: Iterable[Entry]) -> Iterator[bytes]:
    """Write each entry as one line of JSON."""
    return (f"{json_text(entry)}\n".encode() for entry in entries)


def file_name(label: str, key: str) -> str:
    """Make a Markdown file's name from a readable `label` and a hash of the unique `key`.

    The name is valid on every system, and the same in every version.
    """
    slug = re.sub(r"[\W_]+", "-", label[: 4 * _SLUG_BYTES].lower())
    slug = slug.encode()[:_SLUG_BYTES].decode(errors="ignore").strip("-")
    return f"{slug or 'page'}-{digest(key.encode())[:12]}.md"


def is_file_name(name: str) -> bool:
    """Tell whether `file_name` could have made this name."""
    return bool(re.search(r"-[0-9a-f]{12}\.md$", name))


def pages(version: Version) -> Iterator[Entry]:
    """Yield each page, then each section of the company document. The id is a file name."""
    for page in version.pages():
        if not page.dropped:
            path = re.sub(r"^https?://[^/]*/?", "", page.url)
            yield {
                "id": file_name(unquote(path) or "index", page.url),
                "title": page.title,
                "source": page.url,
                "description": page.description,
                "language": page.language,
                "kind": page.kind,
                "published": page.published,
                "author": page.author,
                "fetched": page.fetched,
                "stale": bool(page.stale),
                "text": version.markdown(page),
            }
    seen: Counter[str] = Counter()
    for record in version.chunks_of(DOCUMENT_SOURCE):
        section = record.path.partition(" > ")[2]
        seen[section] += 1
        yield {
            "id": file_name(f"company {section}", f"{version.source} {section} {seen[section]}"),
            "title": record.path,
            "source": record.source,
            "language": record.language,
            "kind": record.kind,
            "fetched": record.fetched,
            "stale": record.stale,
            "text": record.content,
        }


def markdown_with_front_matter(entries: Iterable[Entry]) -> Iterator[bytes]:
    """Write each entry's text below its other fields, which form YAML front matter."""
    for entry in entries:
        fields = {name: v for name, v in entry.items() if v and name not in ("id", "text")}
        # A JSON string is a YAML string too. Simple readers end the front matter at any `---`.
        lines = "".join(f"{name}: {json_text(value)}\n" for name, value in fields.items())
        lines = re.sub(r"(?<=--)-", r"\\u002d", lines)
        yield f"---\n{lines}---\n\n{entry['text'].rstrip()}\n".encode()


def faqs(version: Version) -> Iterator[Entry]:
    """Yield the FAQs that have an answer. A question keeps its id when its answer changes."""
    from kbcrawler.company.facts import Kind
    from kbcrawler.company.facts_file import read_facts

    seen: Counter[str] = Counter()
    for fact in read_facts(version.facts):
        if fact.kind is Kind.FAQ and fact.value:
            key = f"{version.source}\n{fact.source}\n{fact.subject}"
            seen[key] += 1
            yield {
                "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{key}\n{seen[key]}")),
                "question": fact.subject,
                "answer": re.sub(r"(?m)^- ", "• ", fact.value),
                "topic": fact.group,
                "source": fact.source,
            }


def csv_file(entries: Iterable[Entry]) -> Iterator[bytes]:
    """Write FAQs as CSV, after the byte-order mark that Excel needs to read UTF-8."""
    yield ("\ufeff" + ",".join(FAQ_COLUMNS) + "\r\n").encode()
    for entry in entries:
        yield _csv_line([plain_cell(entry[column]) for column in FAQ_COLUMNS])


def _csv_line(cells: Sequence[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue().encode()


def plain_cell(text: str) -> str:
    """Escape a cell's text so that no spreadsheet runs it as a formula."""
    text = _INNER_FORMULA.sub("'", text)
    return f"'{text}" if _FORMULA.match(text) else text


@dataclass(frozen=True)
class ExportFormat:
    """One value of `kbcrawler export --format`."""

    # Its line in --help, and what the summary calls one entry.
    description: str
    noun: str
    # A version's entries. Each has an `id` that is the same in every version, for --since.
    entries: Callable[[Version], Iterator[Entry]]
    # The bytes of a file that holds the given entries.
    encode: Callable[[Iterable[Entry]], Iterable[bytes]]
    # The file's name when --to is a folder. None gives each entry its own file, named by its id.
    default_name: str | None
    # Whether --vectors applies, which needs entries that are the version's records.
    holds_vectors: bool = False


FORMATS = {
    "jsonl": ExportFormat(
        "a line of JSON for each chunk",
        "record",
        records,
        json_lines,
        "records.jsonl",
        holds_vectors=True,
    ),
    "markdown": ExportFormat(
        "a folder with a file for each page", "file", pages, markdown_with_front_matter, None
    ),
    "faq-csv": ExportFormat("a table of questions and answers", "FAQ", faqs, csv_file, "faqs.csv"),
}
