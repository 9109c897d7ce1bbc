"""API pages get their endpoints from their OpenAPI files, with no browser."""

import json

import pytest

from kbcrawler.content.blocks import to_markdown
from kbcrawler.discovery.api_viewers import ViewerPage, may_have_viewer
from kbcrawler.documents import openapi
from kbcrawler.errors import KbError
from kbcrawler.html.extraction import extract_page
from tests.sites import Reply, page, redirect

URL = "https://kilns.example/openapi.yaml"
KILNS = """
openapi: 3.1.0
info: {title: Kiln API, version: 1.10}
paths:
  /kilns/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer, minimum: 1}}
    put:
      summary: Change a kiln
      description: Send `Bearer <token>` as <token>.
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/Kiln'}}}
      responses:
        204: {description: Changed.}
components:
  schemas:
    Kiln:
      allOf:
        - $ref: '#/components/schemas/Kiln'
        - required: [power]
          properties:
            power: {type: string, enum: [on, off]}
            twin: {$ref: '#/components/schemas/Kiln'}
            heat: {anyOf: [{type: integer, maximum: 1300}, {type: 'null'}]}
"""


def written(text):
    document = openapi.load(text)
    openapi.resolve_references(document, URL)
    html = openapi.reference_html(URL, {URL: document})
    return to_markdown(extract_page(f"<main>{html}</main>", URL).blocks)


def api(path, schema=None, **more):
    reply = {"description": f"All of {path}.", "schema": schema or {}}
    paths = {path: {"get": {"responses": {"200": reply}}}}
    return json.dumps(
        {"swagger": "2.0", "info": {"title": f"The {path} API"}, "paths": paths} | more
    )


def test_an_endpoint_has_its_parameters_body_and_responses():
    assert written(KILNS).split("\n\n") == [
        "# Kiln API",
        "API version: 1.10",
        "## PUT /kilns/{id} – Change a kiln",
        "Send `Bearer <token>` as \\<token>.",
        "**Parameters**",
        "- `id` (path, required, integer, minimum: 1)",
        "**Request body**",
        "- optional (application/json, Kiln)\n"
        "  - `power` (required, string, one of: on | off)\n"
        "  - `twin` (Kiln)\n"
        "  - `heat` (integer, nullable, maximum: 1300)",
        "**Responses**",
        "- `204`: Changed.",
    ]


def test_schemas_that_refer_to_each_other_are_all_written_in_a_short_text():
    def links(n):
        return {f"f{n}_{k}": {"$ref": f"#/definitions/S{(n + k) % 30}"} for k in range(1, 6)}

    schemas = {f"S{n}": {"properties": links(n)} for n in range(30)}
    text = written(api("/a", {"$ref": "#/definitions/S0"}, definitions=schemas))
    assert all(f"`f{n}_1`" in text for n in range(30))
    assert text.count("\n") < 400


def test_a_file_that_stands_for_an_endless_text_is_refused(monkeypatch):
    monkeypatch.setattr(openapi, "_MAX_STEPS", 10_000)
    fields = ", ".join(f"f{n}: *s" for n in range(20))
    schema = f"&s {{properties: {{{fields}}}}}"
    with pytest.raises(KbError, match="too long"):
        written(
            f"swagger: '2'\npaths: {{/a: {{get: {{responses: {{200: {{schema: {schema}}}}}}}}}}}"
        )


def test_merges_of_merges_do_not_multiply():
    merges = "".join(f"m{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}]}}\n" for n in range(60))
    assert openapi.load("m0: &m0 {a: 1}\n" + merges)["m60"] == {"a": 1}


def test_any_value_in_any_place_leaves_a_page():
    def places(value):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key]) if isinstance(value[key], dict | list) else ()

    document = openapi.load(KILNS)
    openapi.resolve_references(document, URL)
    for holder, key in list(places(document)):
        original = holder[key]
        for holder[key] in (None, 7, "<b>\ud800", [[]], {"$ref": 1}, document):
            html = openapi.reference_html(URL, {URL: document})
            written = ViewerPage("<redoc>", URL).html_with(html, "")
            assert "Kiln API" in written or "PUT /kilns" in written
        holder[key] = original


@pytest.mark.parametrize("text", ["[" * 100_000, "a: " + "[" * 5000, "a: b: c", "<html>", ""])
def test_other_text_is_no_api(text):
    assert not openapi.is_openapi(openapi.load(text))


@pytest.mark.parametrize(
    "html",
    [
        '<redoc spec-url="/a"></redoc>',
        '<rapi-doc spec-url="/a"></rapi-doc>',
        '<elements-api apiDescriptionUrl="/a"></elements-api>',
        '<script id="api-reference" data-url="/a"></script>',
        "<script>Scalar.createApiReference('#app', {url: '/a'})</script>",
        "<script>Redoc.init('/a', {})</script>",
        '<script>SwaggerUIBundle({urls: [{"url": "\\/a"}], oauth2RedirectUrl: "/b"})</script>',
    ],
)
def test_a_viewer_names_its_file(html):
    assert may_have_viewer(html.encode())
    assert ViewerPage(html, URL).sources.addresses == ["/a"]


def test_a_code_sample_is_no_viewer():
    html = "<pre>SwaggerUIBundle({url: '/a.json'})</pre><script src=site.js></script>"
    found = ViewerPage(html, URL)
    assert not found.sources.addresses and not found.scripts


def test_a_crawl_reads_each_kind_of_api_page_and_follows_its_changes(serve, user):
    def data(text):
        return Reply(text, type="application/json")

    other = serve({"*": data(api("/elsewhere"))})
    state = f'const __redoc_state = {{"spec":{{"data":{api("/glazes")}}}}};Redoc.hydrate()'
    site = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
            "/": page("Home", links=["/ui/", "/redoc", "/guide", "/shut", "/v1/openapi.json"]),
            "/ui/": '<title>Swagger UI</title><div id="swagger-ui"></div>'
            '<script src="swagger-ui-bundle.js"></script><script src="start.js"></script>',
            "/ui/start.js": f'SwaggerUIBundle({{url: "{other.url()}", configUrl: "/config"}})',
            "/config": data('{"url": "/moved"}'),
            "/moved": redirect("/specs/kilns"),
            "/specs/kilns": Reply(KILNS, type="application/yaml"),
            "/redoc": f'<div id="redoc"><h1>Drawn</h1></div><script>{state}</script>',
            "/guide": page("Guide").replace("</h1>", '</h1><redoc spec-url="/clay.json"></redoc>'),
            "/clay.json": data(api("/clay", {"$ref": "parts.yaml#/Clay"})),
            "/parts.yaml": data("Clay: {properties: {grog: {type: number}}}"),
            "/shut": page("Shut") + '<redoc spec-url="/private.json"></redoc>',
            "/v1/openapi.json": data(api("/wheels")),
        }
    )
    user.crawl(site.url(), "--render", "never")
    texts = {c["source"].removeprefix(site.origin): "" for c in user.chunks()}
    for chunk in user.chunks():
        texts[chunk["source"].removeprefix(site.origin)] += chunk["content"]
    assert "PUT /kilns/{id}" in texts["/ui/"]
    assert "GET /glazes" in texts["/redoc"] and "Drawn" not in texts["/redoc"]
    assert "# Guide" in texts["/guide"] and "`grog` (number)" in texts["/guide"]
    assert "GET /wheels" in texts["/v1/openapi.json"]
    assert not other.hits
    assert not {"/private.json", "/ui/swagger-ui-bundle.js"} & set(site.requested())

    site.routes["/specs/kilns"] = data(KILNS.replace("1300", "1350"))
    site.routes["/clay.json"] = Reply("", 500)
    user.crawl(site.url(), "--render", "never")
    assert "maximum: 1350" in user.text()
    assert "`grog` (number)" in user.text()
