"""The egg's settings module, which Scrapyd imports before anything of kbcrawler.

Scrapyd puts an egg last on the path, so that a copy of kbcrawler that is installed on the node
would run in its place. This puts the egg first, for the pool's processes too.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from kbcrawler.settings import *  # noqa: F403
