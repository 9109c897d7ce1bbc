from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcrawler.delivery.targets import parse_target
from kbcrawler.errors import UsageError


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("postgresql://u:pw@db.example/bots", "postgresql://db.example:5432/bots?table=kbcrawler"),
        (" postgres://db:6000/bots?table=a.b ", "postgresql://db:6000/bots?table=a.b"),
        ("postgresql+psycopg://db/b?sslmode=require#t", "postgresql://db:5432/b?table=t"),
        ("pgvector://db/b/t", "postgresql://db:5432/b?table=t"),
        ("chroma://localhost", "chroma://localhost:8000/kbcrawler"),
        ("Chroma://[::1]:9/docs/", "chroma://[::1]:9/docs"),
        ("chroma+https://c.example/docs?api_key=pw", "chroma://c.example:443/docs"),
        ("http://localhost:8000/docs", "chroma://localhost:8000/docs"),
        ("qdrant://q.example?collection=docs", "qdrant://q.example:6333/docs"),
        ("https://q.example:6333/collections/docs", "qdrant://q.example:6333/docs"),
    ],
)
def test_servers(typed, meant):
    assert str(parse_target(typed)) == meant


@pytest.mark.parametrize(
    "typed", ["data", "./data/", "qdrant:data", "qdrant://./data", "qdrant+local://data"]
)
def test_folders(tmp_path, typed):
    target = parse_target(f"{typed}?collection=docs", tmp_path / "base")
    assert (target.kind, target.folder) == ("qdrant", tmp_path / "base" / "data")
    assert parse_target(str(target)) == target


@pytest.mark.parametrize(
    ("typed", "tls"),
    [
        ("qdrant://q.example/docs", False),
        ("qdrant://pw@q.example/docs", True),
        ("qdrant://q.example/docs?api_key=pw", True),
        ("qdrant+http://q.example/docs?api_key=pw", False),
        ("qdrant://localhost/docs?api_key=pw", False),
        ("chroma://c.example:443/docs", True),
    ],
)
def test_a_key_travels_in_the_clear_only_when_asked(typed, tls):
    assert parse_target(typed).tls is tls


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "chroma",
        "localhost:6333",
        "10.0.0.1:6333",
        "mysql://u:s3cret@db/x",
        "https://u:s3cret@db.example/x",
        "host=db password=s3cret",
        "u:s3cret@db/x",
        "postgresql://u:s3cret/db",
        "postgresql://db/x?table=a;drop",
        "chroma://c.example/x",
        "qdrant://q.example/docs?kee=s3cret",
        "qdrant://q.example/docs?api_key=${NOT_SET}",
    ],
)
def test_what_is_not_understood_is_refused_and_not_repeated(typed):
    with pytest.raises(UsageError) as caught:
        parse_target(typed)
    assert "s3cret" not in str(caught.value)


@given(st.text("ab%@:/?#&=+ ${}", min_size=1).map(str.strip).filter(bool))
def test_a_password_may_hold_anything(password):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECRET", password)
        patch.setenv("WHOLE", f"postgresql://u:{quote(password, safe='')}@db/x")
        for typed in (
            "postgresql://u:${SECRET}@db/x",
            "postgres://db/x?password=${SECRET}",
            "${WHOLE}",
        ):
            target = parse_target(typed)
            assert (target.key, target.host, target.database) == (password, "db", "x")
