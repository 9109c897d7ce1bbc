"""Hosts that count visitors or show ads. A crawl should not be counted, nor wait for them."""

_DOMAINS = """google-analytics.com analytics.google.com googletagmanager.com doubleclick.net
    googlesyndication.com googleadservices.com connect.facebook.net hotjar.com clarity.ms
    bat.bing.com mc.yandex.ru mc.yandex.com top-fwz1.mail.ru cdn.segment.com api.segment.io
    mxpnl.com api-js.mixpanel.com api2.amplitude.com edge.fullstory.com snap.licdn.com
    ads-twitter.com analytics.tiktok.com hs-analytics.net cloudflareinsights.com plausible.io
    i.posthog.com ingest.sentry.io nr-data.net"""
_ENDINGS = tuple(f".{domain}" for domain in _DOMAINS.split())


def is_tracker(host: str) -> bool:
    return f".{host}".endswith(_ENDINGS)
