"""The Scrapy settings named KB_*."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from kbcrawler.config.validation import CommaList
from kbcrawler.refine.chunking import ChunkSizes


class Tuning(BaseModel):
    """The KB_* settings. Each field is the setting of its name in capitals, after `KB_`."""

    model_config = ConfigDict(
        frozen=True, alias_generator=lambda name: f"KB_{name.upper()}", defer_build=True
    )

    sites_file: Path | None = None
    chunk_tokens: int | None = None
    chunk_min_tokens: int | None = None
    chunk_max_tokens: int | None = None
    chunk_ceiling: int | None = None
    chunk_overlap: int | None = None
    near_duplicate_threshold: float = Field(0.85, gt=0, le=1)
    workers: int | None = Field(None, ge=1)
    page_seconds: int = Field(60, ge=1)
    backoff_seconds: float = Field(2, ge=0)
    stale_days: float = Field(7, ge=0, le=36_500)
    browser: Path | None = None
    render_seconds: float = Field(30, gt=0)
    proxies: CommaList = Field([], repr=False)
    redis_url: str = Field("", repr=False)
    redis_wait_seconds: int = Field(60, ge=5)

    @property
    def sizes(self) -> ChunkSizes:
        """Return the chunk sizes, with those that were not set in proportion to the others."""
        return ChunkSizes.around(
            self.chunk_tokens,
            minimum=self.chunk_min_tokens,
            maximum=self.chunk_max_tokens,
            ceiling=self.chunk_ceiling,
            overlap=self.chunk_overlap,
        )


TUNING_NAMES = [f"KB_{name.upper()}" for name in Tuning.model_fields]
