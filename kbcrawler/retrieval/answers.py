"""An answer made of the site's own words, or the admission that it has none."""

from kbcrawler.content.chunk import Chunk
from kbcrawler.retrieval.ranking import Ranking
from kbcrawler.retrieval.results import Answer, Citation

DECLINED = "The site does not say."


def cite(record: Chunk, quote: str) -> Citation:
    return Citation(
        source=record.source,
        path=record.path,
        quote=quote,
        fetched=record.fetched,
        published=record.published,
        title=record.title,
        link=record.link or record.source,
        id=record.id,
    )


def quoted_answer(ranking: Ranking) -> Answer:
    best = ranking.matches[:3]
    if not best or (best[0].relevance or 0) < -5:
        return Answer(answered=False, answer=DECLINED)
    citations = [cite(match.record, match.quote) for match in best]
    quotes = (
        "> " + c.quote.replace("\n", "\n> ") + f"\n\n[{n}]" for n, c in enumerate(citations, 1)
    )
    return Answer(answered=True, answer="\n\n".join(quotes), citations=citations)
