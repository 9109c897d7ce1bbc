"""Secrets, which a file or an argument names as `${NAME}` and the environment holds."""

import re

from kbcrawler.config.environment import environment
from kbcrawler.errors import UsageError

_VARIABLE = re.compile(r"\$\{\s*([A-Za-z_][A-Za-z0-9_]*)\s*\}")


def expand(text: str, where: str) -> str:
    """Replace each `${NAME}` in the text with its variable's value.

    `where` names the text in an error, as "in `headers`" does. No error repeats the text.
    """
    if "${" not in text:
        return text
    if "${" in _VARIABLE.sub("", text):
        raise UsageError(f"A variable {where} is miswritten. Write it as ${{NAME}}.")
    variables = environment()
    for name in _VARIABLE.findall(text):
        if name not in variables:
            raise UsageError(
                f"The variable {name}, used {where}, is not set. "
                "Set it in the environment or in .env."
            )
    return _VARIABLE.sub(lambda found: variables[found[1]], text)
