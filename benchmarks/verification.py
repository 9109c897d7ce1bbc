"""How well statements are checked: `python benchmarks/verification.py PAIRS.jsonl [--errors]`.

Each line is {"language", "path", "quote", "statement", "statement_language", "true", "kind"}. The
quote is made a chunk of a page, and the statement cites it as a language model's answer would.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from kbcrawler.content.chunk import Chunk
from kbcrawler.providers.verifier import entailment_model
from kbcrawler.retrieval.llm_answers import Evidence, Statement, check


def fault(pair: dict[str, str]) -> str | None:
    """Return why `ask` would refuse a pair's statement, if it would."""
    path, quote = pair["path"], pair["quote"]
    chunk = Chunk(
        id="",
        hash="",
        source="https://example.com/",
        title=path,
        path=path,
        tokens=0,
        content=f"{path}\n\n{quote}",
        language=pair["language"],
    )
    statement = Statement(pair["statement"], [Evidence(1, quote)])
    return check(statement, [chunk], "", pair["statement_language"]).fault


def main() -> None:
    """Print the share of right verdicts, by language and by kind."""
    lines = Path(sys.argv[1]).read_text("utf-8").splitlines()
    pairs = [json.loads(line) for line in lines if line.strip()]
    entailment_model()
    start = time.process_time()
    right: Counter[tuple[str, str]] = Counter()
    total: Counter[tuple[str, str]] = Counter()
    for pair in pairs:
        reason = fault(pair)
        is_right = (reason is None) == pair["true"]
        own = "English" if pair["language"] == "en" else "other languages"
        group = own if pair["language"] == pair["statement_language"] else "across languages"
        for name in (" all", f" {group}", f"kind {pair['kind']}"):
            key = "true passed" if pair["true"] else "false refused", name
            right[key] += is_right
            total[key] += 1
        if not is_right and "--errors" in sys.argv:
            print(f"{reason or 'passed'} ({pair['kind']}): {pair['statement']}")
    for key in sorted(total):
        share = f"{right[key] / total[key]:.1%}"
        print(f"{key[0]:14} {key[1].strip():24} {share:>6}  {right[key]} of {total[key]}")
    print(f"{(time.process_time() - start) / len(pairs):.2f} CPU seconds a statement")


if __name__ == "__main__":
    main()
