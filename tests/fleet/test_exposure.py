import pytest

from kbcrawler.fleet.cluster import find_plain_secret


@pytest.mark.parametrize(
    "table",
    [
        {"auth": "bot:s3cret"},
        {"auth": "${USER}:s3cret"},
        {"headers": {"X-Api-Key": "s3cret"}},
        {"headers": "Authorization: Bearer s3cret"},
        {"cookies": {"from": "s3cret"}},
        {"cookies": "a=${A}; session=s3cret"},
        {"sync": "postgresql://bot:s3@c/ret@db/x"},
        {"sync": "postgresql://bot:s3cret@db/x?application_name=${A}@b"},
        {"sync": "postgresql://db/x?password=s3cret"},
        {"sync": "qdrant://s3cret@q.example/docs"},
        {"sync": "chroma://c.example/docs?api_key=s3cret"},
        {"settings": {"KB_PROXIES": ["http://a:${A}@one", "b:s3cret@two:8080"]}},
        {"settings": {"DEFAULT_REQUEST_HEADERS": {"Authorization": "s3cret"}}},
        {"settings": {"PLAYWRIGHT_LAUNCH_OPTIONS": {"proxy": {"password": "s3cret"}}}},
        {"KB_REDIS_URL": "redis://:s3cret@redis"},
        {"AWS_SECRET_ACCESS_KEY": "s3cret"},
    ],
)
def test_a_written_secret_is_found(table):
    assert find_plain_secret(table)


def test_variables_and_plain_values_pass():
    table = {
        "url": "example.com/@team",
        "auth": "bot:${PASSWORD}",
        "headers": {"Authorization": "Bearer ${TOKEN}", "Accept-Language": "de"},
        "cookies": "session=${SESSION};",
        "sync": "postgresql://bot:${PASSWORD}@db/x?table=docs",
        "settings": {"KB_CHUNK_TOKENS": 500, "USER_AGENT": "Bot (mailto:me@example.com)"},
    }
    assert find_plain_secret(table) is None
    assert find_plain_secret({"sync": "postgresql://bot@db/x", "auth": "${BOTH}"}) is None
