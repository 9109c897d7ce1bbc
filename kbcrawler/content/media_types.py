"""The kinds of body that can be read as a page, and how to recognise each."""

import re
from pathlib import PurePosixPath

HTML = "text/html"
PDF = "application/pdf"
TEXT = "text/plain"
MARKDOWN = "text/markdown"
CSV = "text/csv"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
ODT = "application/vnd.oasis.opendocument.text"
ODS = "application/vnd.oasis.opendocument.spreadsheet"
ODP = "application/vnd.oasis.opendocument.presentation"

WORKBOOKS = (XLSX, ODS)
OFFICE = (DOCX, PPTX, ODT, ODP, *WORKBOOKS)
# The files that `documents` reads, by the ending of their names.
LINKED_SUFFIXES = {
    ".pdf": PDF,
    ".txt": TEXT,
    ".md": MARKDOWN,
    ".markdown": MARKDOWN,
    ".docx": DOCX,
    ".docm": DOCX,
    ".xlsx": XLSX,
    ".xlsm": XLSX,
    ".pptx": PPTX,
    ".pptm": PPTX,
    ".ppsx": PPTX,
    ".odt": ODT,
    ".ods": ODS,
    ".odp": ODP,
}
OLD_OFFICE_SUFFIXES = (".doc", ".xls", ".ppt", ".pps")
# A linked file with such a name is read if it describes an API.
OPENAPI_NAME = re.compile(r"[\w.-]{0,60}(?:openapi|swagger|api-docs)[\w.-]{0,60}\.(?:json|ya?ml)")

PDF_SIGNATURE = b"%PDF-"
ZIP_SIGNATURE = b"PK\x03\x04"
# That of the Office formats before 2007, and of any Office file with a password.
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"

_DECLARED = {kind: kind for kind in (PDF, TEXT, MARKDOWN, *OFFICE)} | {"text/x-markdown": MARKDOWN}
# Download scripts and servers with an old table of types send documents as one of these.
_VAGUE = (
    "",
    TEXT,
    "application/octet-stream",
    "binary/octet-stream",
    "application/download",
    "application/force-download",
    "application/x-download",
    "application/msword",
)
_ZIP = ("application/zip", "application/x-zip-compressed")
# An archive has its members' names, and OpenDocument's media type, in plain bytes.
_ARCHIVE_MARKS = {
    b"word/document": DOCX,
    b"ppt/presentation.xml": PPTX,
    b"xl/workbook.xml": XLSX,
    **{f"mimetype{kind}".encode(): kind for kind in (ODT, ODS, ODP)},
}


def may_be_document(declared: str, path: str) -> bool:
    """Tell from a response's declared type and its URL's path whether to download it."""
    if declared in _ZIP:
        return _by_suffix(path) in OFFICE
    return declared in _DECLARED or declared in _VAGUE or declared.startswith("application/vnd.ms-")


def document_type(declared: str, path: str, body: bytes) -> str | None:
    """Return the media type of a response that is not HTML, or None if it cannot be read."""
    if not may_be_document(declared, path):
        return None
    if body.startswith(PDF_SIGNATURE):
        return PDF
    if declared in _DECLARED and declared != TEXT:
        return _DECLARED[declared]
    if body.startswith(ZIP_SIGNATURE):
        marked = (kind for mark, kind in _ARCHIVE_MARKS.items() if mark in body)
        return next(marked, _by_suffix(path))
    return _by_suffix(path) or _DECLARED.get(declared)


def is_binary_document(body: bytes) -> bool:
    """Tell whether a body is a PDF or an Office file, which no text replacement may touch."""
    return body.startswith((PDF_SIGNATURE, ZIP_SIGNATURE, OLE_SIGNATURE))


def _by_suffix(path: str) -> str | None:
    return LINKED_SUFFIXES.get(PurePosixPath(path).suffix.lower())
