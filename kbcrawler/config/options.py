"""Spider arguments, declared once for the spider, the command line and sites.toml."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from kbcrawler.config.validation import CommaList
from kbcrawler.content.blocks import Selectors
from kbcrawler.discovery.urls import start_url

# What decides which pages a run fetches. A run resumes only if these are the same.
FETCHING = {
    "url",
    "also",
    "render",
    "discover",
    "sitemap",
    "include",
    "exclude",
    "priority",
    "languages",
    "documents",
    "max_pages",
}
SELECTORS = {"content_selector", "remove_selectors"}
REMEMBERED = FETCHING | SELECTORS | {"company"}


def _glob(glob: str) -> str:
    """Turn `docs/*` or a whole address into a path glob such as `/docs/*`."""
    glob = unquote(re.sub(r"(?i)^https?://[^/]*", "", glob.strip()))
    return glob if glob.startswith(("/", "*")) else f"/{glob}"


def _selector(selector: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(selector or "*")
    except SelectolaxError:
        raise ValueError("it is not a CSS selector") from None
    return selector


def _one_or_many(value: object) -> object:
    return list(filter(None, [value])) if isinstance(value, str) else value


Globs = Annotated[CommaList, AfterValidator(lambda globs: [_glob(glob) for glob in globs])]
Selector = Annotated[str, AfterValidator(_selector)]


class Options(BaseModel):
    """The arguments of a crawl."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, defer_build=True)

    url: str = ""
    also: CommaList = []
    out: Path | None = None
    company: str = ""
    max_pages: int = Field(1000, ge=1)
    pace: Literal["polite", "fast"] = "polite"
    render: Literal["auto", "always", "never"] = "auto"
    discover: Literal["both", "sitemap", "links"] = "both"
    sitemap: str = ""
    include: Globs = []
    exclude: Globs = []
    priority: Globs = []
    languages: CommaList = []
    documents: bool = False
    force: bool = False
    content_selector: Selector = ""
    remove_selectors: Annotated[list[Selector], BeforeValidator(_one_or_many)] = []
    questions: Path | None = None
    # These may hold secrets, so no message repeats them and nothing stores them.
    headers: dict[str, str | int | bool] | str = Field({}, repr=False)
    cookies: dict[str, str | int | bool] | str = Field({}, repr=False)
    auth: str = Field("", repr=False)
    sync: str = Field("", repr=False)
    webhook: str = Field("", repr=False)

    @field_validator("pace", "render", "discover", "documents", "force", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("url", "also")
    @classmethod
    def _addresses(cls, value: str | list[str]) -> str | list[str]:
        for typed in filter(None, [value] if isinstance(value, str) else value):
            start_url(typed)
        return value

    @field_validator("languages")
    @classmethod
    def _language_codes(cls, codes: list[str]) -> list[str]:
        codes = [re.split("[-_]", code.lower())[0] for code in codes]
        if not all(re.fullmatch("[a-z]{2}", code) for code in codes):
            raise ValueError("give two-letter codes, such as en,de")
        return codes

    @field_validator("out", "questions")
    @classmethod
    def _home(cls, path: Path | None) -> Path | None:
        return path and path.expanduser()

    @property
    def start(self) -> str:
        """Return the start URL, normalized."""
        return start_url(self.url)

    @property
    def selectors(self) -> Selectors:
        """Return the CSS selectors for extraction."""
        return Selectors(self.content_selector or None, tuple(self.remove_selectors))

    def to_remember(self) -> dict[str, Any]:
        """Return the arguments that the next refresh reuses. They hold no secret."""
        return self.model_dump(include=REMEMBERED, exclude_defaults=True)

    @property
    def typed_starts(self) -> list[str]:
        """List every start URL, as the user typed it."""
        return [self.url, *self.also]
