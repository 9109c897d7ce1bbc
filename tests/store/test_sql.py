import re
from pathlib import Path

import kbcrawler

PACKAGE = Path(kbcrawler.__file__).parent
SQL = re.compile(
    r"store\.db\b|sqlite3\.connect|\"(SELECT|(INSERT|REPLACE) .*INTO|DELETE FROM|PRAGMA) "
)


def test_all_sql_on_the_store_is_in_its_package():
    files = (path for path in PACKAGE.rglob("*.py") if SQL.search(path.read_text("utf-8")))
    found = {path.relative_to(PACKAGE).as_posix() for path in files}
    # pgvector is a sync target, with SQL of its own.
    assert {name for name in found if not name.startswith("store/")} == {"delivery/pgvector.py"}
