"""A site's chatbot settings: its `bot` table in sites.toml, and the flags of `kbcrawler bot`."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from kbcrawler.config.validation import CommaList
from kbcrawler.discovery.urls import origin_of, start_url
from kbcrawler.errors import UsageError

# It stands in for the `*` of "*.example.com" while the address is normalized.
_ANY_LABEL = "any-subdomain."


def _origin(typed: str) -> str:
    """Normalize an address to its origin, keeping a leading `*.`."""
    if typed == "*":
        return typed
    try:
        url = start_url(re.sub(r"(^|//)\*\.", rf"\1{_ANY_LABEL}", typed))
    except UsageError:
        raise ValueError("give an address such as https://shop.example.com") from None
    return origin_of(url).replace(f"//{_ANY_LABEL}", "//*.")


def _color(typed: str) -> str:
    if not (found := re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", typed.lower())):
        raise ValueError('give a hexadecimal colour in quotes, such as "#0f766e"')
    return "#" + (found[1] if len(found[1]) == 6 else "".join(2 * digit for digit in found[1]))


def _id(typed: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", typed):
        raise ValueError("use letters, digits, dots and hyphens")
    return typed


class BotSettings(BaseModel):
    """How a site's bot looks, who may call it, and what it may spend and keep.

    `public` is None unless the owner said: the bot then serves what was crawled with no login.
    """

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, defer_build=True)

    id: Annotated[str, AfterValidator(_id)] = ""
    name: str = ""
    color: Annotated[str, AfterValidator(_color)] = "#2457d6"
    greeting: str = ""
    fallback: str = ""
    tone: str = ""
    suggestions: list[str] | None = None
    origins: Annotated[CommaList, AfterValidator(lambda typed: [*map(_origin, typed)])] = []
    messages_per_minute: int = Field(20, ge=1)
    daily_tokens: int = Field(500_000, ge=0)
    public: bool | None = None
    log_days: int = Field(30, ge=0, le=36_500)
    digest_days: int = Field(0, ge=0, le=36_500)

    @model_validator(mode="before")
    @classmethod
    def _no_switch_for_a_number(cls, values: dict[str, Any]) -> dict[str, Any]:
        # Pydantic would read `log_days = true` as one day.
        return {
            name: str(value) if value is True and name != "public" else value
            for name, value in values.items()
        }
