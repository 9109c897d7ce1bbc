"""What a publisher tells its workers about a run."""

from scrapy.settings import BaseSettings

from kbcrawler import __version__
from kbcrawler.config.secrets import expand
from kbcrawler.crawl.run import Run
from kbcrawler.discovery.addresses import host_and_port, is_public
from kbcrawler.distributed.messages import SiteSettings, Terms
from kbcrawler.handlers.ssrf_guard import Resolver, system_resolver


async def terms_of(run: Run, settings: BaseSettings) -> Terms:
    site_settings = SiteSettings(
        download_verify_certificates=settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
        download_fail_on_dataloss=settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS"),
        download_maxsize=settings.getint("DOWNLOAD_MAXSIZE"),
        kb_proxies=[expand(proxy, "in KB_PROXIES") for proxy in run.tuning.proxies],
    )
    named = await not_public(run.access.named)
    return Terms(__version__, site_settings, named, run.access.credentials, run.options.documents)


async def not_public(origins: list[str], resolve: Resolver = system_resolver) -> list[str]:
    """Else a public site could give a worker that joins later a private address, and be let in."""
    return [
        origin
        for origin in origins
        if not any(map(is_public, await resolve(host_and_port(origin)[0])))
    ]
