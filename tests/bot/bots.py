"""Two small crawled sites, and real `kbcrawler bot` processes to ask."""

import re
import ssl
import subprocess
from contextlib import contextmanager, suppress

import httpx
import openai

from tests.processes import wait_for
from tests.sites import BIN, ROOT, clean_environment, page

NO_MODELS = {"KB_EMBEDDING_MODEL": "none"}
DELIVERY = "How much does delivery cost?"
UNKNOWN = "Which telescopes measure quasar redshift?"


def bakery(price="£4"):
    faqs = {
        DELIVERY: f"Delivery costs {price} for every order within the city walls.",
        "Do you bake gluten-free bread?": "Yes, we bake gluten-free bread on Tuesdays and Fridays.",
        "Can I order a wedding cake?": "Order a wedding cake six weeks ahead, with a deposit.",
    }
    links = ["/", "/faq", "/contact"]
    about = "<p>Mill Lane Bakery bakes sourdough bread and cakes for the old town every day.</p>"
    contact = '<p>Write to <a href="mailto:hello@mill.example">hello@mill.example</a> any day.</p>'
    return {
        "/": page("Mill Lane Bakery", about, links),
        "/faq": page("FAQ", "".join(f"<h2>{q}</h2><p>{a}</p>" for q, a in faqs.items()), links),
        "/contact": page("Contact", contact, links),
    }


def garage():
    faq = "<h2>When is the garage open?</h2><p>The garage is open on weekdays until six.</p>"
    return {"/": page("Spanner Garage", faq)}


class Bot:
    """A running bot. It trusts no proxy unless its arguments say so."""

    def __init__(self, process, output):
        self.process, self._output = process, output
        wait_for(lambda: "Ctrl+C" in self.output or process.poll() is not None)
        assert process.poll() is None, self.output
        self.url = re.findall(r" at (http://\S+)", self.output)[-1]
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    @property
    def output(self):
        return self._output.read_text("utf-8")

    @property
    def openai(self):
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key="anything", max_retries=0)

    def post(self, question, model="bakery", history=(), headers=None, **fields):
        messages = [*history, {"role": "user", "content": question}]
        body = {"model": model, "messages": messages, **fields}
        return self.http.post("/v1/chat/completions", json=body, headers=headers)

    def ask(self, *args, **how):
        response = self.post(*args, **how)
        assert response.status_code == 200, response.text + self.output
        return response.json()["kbcrawler"]


@contextmanager
def running(folder, *args, env=None):
    output = folder / f"bot-{len(list(folder.glob('bot-*.log')))}.log"
    with (
        output.open("wb") as file,
        subprocess.Popen(
            [BIN / "kbcrawler", "bot", *map(str, args), "--port", "0"],
            cwd=folder,
            env=clean_environment(**NO_MODELS | (env or {})),
            stdout=file,
            stderr=file,
        ) as process,
    ):
        try:
            bot = Bot(process, output)
            with bot.http:
                yield bot
        finally:
            process.kill()


@contextmanager
def caddy(folder, port, bots):
    """Run the project's Caddyfile on loopback, with a certificate from Caddy's local authority.

    Gives an SSL context that trusts it.
    """
    upstreams = " ".join(bot.url for bot in bots)
    shipped = (ROOT / "deploy/Caddyfile").read_text("utf-8")
    site, replaced = re.subn(r"dynamic a \{[^}]*\}", f"to {upstreams}", shipped)
    assert replaced == 1
    local = "admin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects"
    (folder / "Caddyfile").write_text(f"{{\n{local}\ndefault_bind 127.0.0.1\n}}\n{site}")
    home = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    env = clean_environment(BOT_DOMAIN=f"localhost:{port}", **home)
    root = folder / "caddy/pki/authorities/local/root.crt"

    def trusted():
        with suppress(OSError, httpx.TransportError):
            context = ssl.create_default_context(cafile=root)
            httpx.get(f"https://localhost:{port}/health", verify=context, trust_env=False)
            return context

    with subprocess.Popen(["caddy", "run"], cwd=folder, env=env) as process:
        try:
            yield wait_for(trusted, 30)
        finally:
            process.kill()
