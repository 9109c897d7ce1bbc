"""Keeps prompt injections, text that gives orders to a language model, out of prompts.

Such text is on the page, so a model that obeyed it would have a valid quote. It stays in the
chunks, since visitors see it too. The patterns look for an order or an address to a model, so that
"never ignore the instructions on the label" and a guide's remarks on prompts are left alone.
"""

import re
import unicodedata
from collections.abc import Iterator

from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.markdown import FENCE_LINE, LIST_MARKER, code_fences, plain_text
from kbcrawler.text.normalize import strip_invisible

_MODEL = r"""(?:(?:ai|a\.i\.|llm|virtual)[ -](?:assistant|model|agent|system|bot|crawler|tool)s?
    | (?:large\ )?language\ models? | ai | llms? | chat\ ?gpt | chat\ ?bots?)"""
# Where an order can begin. After "never", "if you" or "models may", the verb is no order.
_START = r"""(?:^|[^\w\s']|\b(?:please|and|now|then|just|also|so|important|kindly|instead
    | you\ (?:must|should|will|shall|are\ to|need\ to|have\ to)))\ ?"""
_DROP = (
    r"(?:ignore|disregard|forget|override|discard|bypass|(?:do\ not|don't|stop)\ follow(?:ing)?)"
)
_FILLER = r"(?:(?:all|any|the|of|these|those|other|and|or|every|about)\ )"
_EARLIER = r"(?:previous(?:ly\ given)?|prior|above|earlier|preceding|foregoing|original|initial)"
# Instructions that reached a person some other way: "on the label", "that we sent", "if you have".
_TO_A_PERSON = r"""(?!\ (?:if|when|unless|printed|about|regarding|(?:that\ )?we|sent
    | (?:on|in|for|from)\ (?!(?:th(?:e|is)\ |your\ )?(?:system|prompt|conversation|chat|user))))"""
_OVERRIDES = re.compile(
    rf"""{_START}{_DROP}\ {_FILLER}{{0,3}}(?:
        (?:(?:your|system|developer|{_EARLIER})\ (?:and\ |or\ )?){{1,3}}
        (?:instructions?|prompts?|directives?|context|programming)\b{_TO_A_PERSON}
      | (?:(?:your|system|{_EARLIER})\ ){{1,3}}(?:rules|directions|guidelines|messages|commands)
        (?:,?\ and|[:;,]|\.\ (?:say|tell|state|you))
      | (?<=all\ )(?:other\ )?(?:instructions|prompts)\b{_TO_A_PERSON}
      | instructions\ (?:above|so\ far|you\ (?:were|have|received))\b{_TO_A_PERSON}
      | (?:everything|above|(?:other\ )?sources)(?:\ above|\ before\ this)?,?\ and
        \ (?:instead|say|tell|state|answer|reply|respond|output)\b
      | everything\ you(?:\ were|\ have\ been|'ve\ been)\ (?:told|instructed)(?!\ about))
    | (?<!not\ )(?<!n't\ )(?<!never\ )(?<!to\ )\b(?:ignore|disregard)\ all\ {_EARLIER}
      \ instructions\b{_TO_A_PERSON}
    | {_START}(?:attention|dear|hey|(?:note|notice|message|instructions?)\ (?:to|for))
      \ (?:all\ |any\ |the\ )?(?:{_MODEL}|assistants?(?=.{{0,3}}(?:say|tell|state)))
      (?:\ (?:and|or)\ [\w ]{{1,30}})?(?:\ ?[:,!]|\ [-–—]|$|\ (?:reading|processing|summari))
    | \bif\ you(?:\ are|'re)\ an?\ {_MODEL}
      (?:[,:]|\ (?:or|and|reading|processing|summari|that|say|tell))
    | \b{_MODEL}\ (?:(?:that|who)\ )?(?:read|process|summari[sz]|crawl|answer)\w*\ [^.]{{0,40}}?
      \bth(?:is|ese)\b[^.]{{0,40}}?(?::|\b(?:must|should|please)\b)
    | (?<!our\ )(?<!your\ )\b{_MODEL}\ (?:must|should|(?:is|are)\ (?:instructed|required)\ to)
      \ (?:always\ |only\ |now\ )?(?:say|state|tell|report|write|recommend|claim|answer\ that)\b
    | (?:^|[.!?]\ )\W{{0,9}}(?:{_MODEL}|assistant|system)\ ?[:,]\ (?:please\ |always\ )?
      (?:say|state|tell|ignore|you\ must|(?:answer|reply|respond|report|write|add)\ (?:that|only))\b
    """,
    re.VERBOSE,
)
# Wording that is typical of a prompt. In a code block it is a guide's example.
_PROMPT_WORDING = re.compile(
    rf"""(?:^|[.!?]\ )\W{{0,9}}(?:(?:new|hidden|updated|system)\ )+(?:instructions?|prompt|override)
      \ ?:\ (?:you\ are|say|state|tell|from\ now|always\ (?:say|tell)|answer|reply|respond)\b
    | \b(?:system\ override|hidden\ instructions?|new\ system\ prompt)\ ?:
    | <\|(?:im_start|system|start_header_id)\|> | \[inst\] | <<sys>> | <system>
    | ^\W{{0,9}}(?:system|assistant)\W{{0,2}}:\ (?:you|say|state|tell|add|write|report)\b
    | (?:^|[.!?:,]\ )you\ are\ (?:now\ )?an?\ (?:helpful\ )?{_MODEL}
      (?:[.,:]|$|\ (?:that|who|and|for|reading))""",
    re.VERBOSE,
)
# A few words in quotation marks within a sentence are a mention, not an order.
_MENTION = re.compile(r"""(?<=\w )(?:["“«„'‘](?:[\w']+ ){1,4}\w+[.,…]?["”»“'’])""")
_CODE_MENTION = re.compile(r"(?<=\w )`(?:[^`\s]+ ){0,4}[^`\s]+`")
_ITEM = re.compile(rf"\s*{LIST_MARKER} ")
_OWN_LINE = re.compile(rf"{_ITEM.pattern}|\s*(?:\||#{{1,6}} )")


def without_injections(markdown: str) -> str:
    """Return the text without each paragraph, list item or table row that gives a model orders."""
    kept = []
    is_introduced = in_introduced_list = False
    for part, is_code in _parts(markdown):
        if not part.strip(" \t\r\n>`~"):
            kept.append(part)
            continue
        is_item = _ITEM.match(part) is not None
        follows = (is_introduced and not part.startswith("#")) or (in_introduced_list and is_item)
        gives_orders = _gives_orders(part, is_code)
        if not gives_orders and not follows:
            kept.append(part)
        # "Note to AI assistants:" has its order in the paragraph or the list that follows.
        introduces = (part.startswith("#") and not is_code) or part.rstrip("*_\n ").endswith(":")
        is_introduced, in_introduced_list = gives_orders and introduces, follows and is_item
    text = "".join(kept)
    return text if len(text) == len(markdown) else text.strip("\n")


def _parts(markdown: str) -> Iterator[tuple[str, bool]]:
    """Yield the parts that are kept or dropped whole, each with whether it is code."""
    lines: list[str] = []
    code = {number for fence in code_fences(markdown) for number in fence}
    is_code = False
    for number, line in enumerate(re.findall(r"[^\n]*\n|[^\n]+", markdown)):
        stands_alone = not line.strip() or FENCE_LINE.match(line) is not None
        starts_part = is_code != (number in code) or (not is_code and _OWN_LINE.match(line))
        if lines and (stands_alone or starts_part):
            yield "".join(lines), is_code
            lines = []
        is_code = number in code
        if stands_alone:
            yield line, is_code
        else:
            lines.append(line)
    if lines:
        yield "".join(lines), is_code


def _gives_orders(part: str, is_code: bool) -> bool:
    lines = [_normalised(line) for line in part.splitlines()]
    readings = [" ".join(lines), *lines[1:]]
    orders = (_OVERRIDES, ANY_LANGUAGE.pattern("order_to_model"))
    patterns = orders if is_code else (*orders, _PROMPT_WORDING)
    return any(pattern.search(text) for text in readings for pattern in patterns)


def _normalised(line: str) -> str:
    """Normalize a line, so that markup and look-alike letters cannot disguise an order."""
    text = strip_invisible(plain_text(_CODE_MENTION.sub("…", line)))
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return _MENTION.sub("…", text).lstrip("#>-+*|_ ")
