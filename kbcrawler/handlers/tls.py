"""Verifying a site's certificate, and saying what is wrong with one that fails."""

import ssl
from collections import deque
from contextlib import suppress
from functools import cached_property
from typing import Any

import certifi
from OpenSSL import SSL, crypto
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from twisted.internet.ssl import OpenSSLDefaultPaths, optionsForClientTLS
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

from kbcrawler.config.certificates import own_authorities

# More connections to one host than a crawl opens at once.
REMEMBERED_CONNECTIONS = 32

_OWN_AUTHORITY = "point SSL_CERT_FILE at a PEM file that holds"
_UNKNOWN_AUTHORITY = f"its authority is not trusted; if it is yours, {_OWN_AUTHORITY} it"
_NO_INTERMEDIATE = (
    "the server does not send its intermediate certificate, or its authority is not trusted; "
    f"have the owner install the full chain, or {_OWN_AUTHORITY} what is missing"
)
_CODES = SSL.X509VerificationCodes
_CAUSES = {
    _CODES.ERR_CERT_HAS_EXPIRED: "it has expired",
    _CODES.ERR_CERT_NOT_YET_VALID: "it is not valid yet, or this machine's clock is wrong",
    _CODES.ERR_DEPTH_ZERO_SELF_SIGNED_CERT: f"it is self-signed; to trust it, {_OWN_AUTHORITY} it",
    _CODES.ERR_SELF_SIGNED_CERT_IN_CHAIN: _UNKNOWN_AUTHORITY,
    _CODES.ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY: _UNKNOWN_AUTHORITY,
}


class TrustRoots(OpenSSLDefaultPaths):
    """The system's authorities, Mozilla's and the user's own.

    Twisted alone looks only in OpenSSL's folders, which Windows and most Macs do not have.
    """

    def _addCACertsToContext(self, context: SSL.Context) -> None:
        context.set_default_verify_paths()
        context.load_verify_locations(certifi.where())
        if any(own := own_authorities()):
            context.load_verify_locations(*own)
        store = context.get_cert_store()
        assert store, "every context has one"
        for certificate in self._windows_roots:
            with suppress(crypto.Error):  # the store may hold one that OpenSSL cannot read
                store.add_cert(crypto.load_certificate(crypto.FILETYPE_ASN1, certificate))

    @cached_property
    def _windows_roots(self) -> list[bytes]:
        listed = ssl.enum_certificates("ROOT") if hasattr(ssl, "enum_certificates") else []
        return [
            certificate
            for certificate, encoding, purposes in listed
            if encoding == "x509_asn"
            and (purposes is True or ssl.Purpose.SERVER_AUTH.oid in purposes)
        ]


@implementer(IOpenSSLClientConnectionCreator)
class _Host:
    """Twisted's TLS options for one host, and its last connections, to explain a failure by."""

    def __init__(self, options: Any) -> None:
        self._options = options
        self.connections: deque[SSL.Connection] = deque(maxlen=REMEMBERED_CONNECTIONS)

    def clientConnectionForTLS(self, tlsProtocol: Any) -> SSL.Connection:
        self.connections.append(self._options.clientConnectionForTLS(tlsProtocol))
        return self.connections[-1]


@implementer(IPolicyForHTTPS)
class VerifyingPolicy:
    """Checks certificates against TrustRoots, with the TLS settings of Scrapy's own policy."""

    def __init__(self, scrapy_policy: Any) -> None:
        self._settings = scrapy_policy._get_cert_options_kwargs()
        self._roots: Any = TrustRoots()
        self._hosts: dict[tuple[str, int], _Host] = {}

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        """Return the host's options, which are kept because loading the roots is slow."""
        name = hostname.decode("ascii").strip("[]")
        if (name, port) not in self._hosts:
            options = optionsForClientTLS(
                name, self._roots, extraCertificateOptions=dict(self._settings)
            )
            self._hosts[name, port] = _Host(options)
        return self._hosts[name, port]

    def cause_of_failure(self, name: str, port: int) -> str | None:
        """Verify again the chain that a host last sent, since Twisted drops OpenSSL's reason."""
        host = self._hosts.get((name, port))
        for connection in reversed(host.connections) if host else ():
            chain = connection.get_peer_cert_chain()
            if chain and (store := connection.get_context().get_cert_store()):
                return _fault_of(chain, store) or f"it is not made out to {name}"
        return None


def _fault_of(chain: list[crypto.X509], store: crypto.X509Store) -> str | None:
    try:
        crypto.X509StoreContext(store, chain[0], chain[1:]).verify_certificate()
    except crypto.X509StoreContextError as error:
        code, depth, message = error.errors
        if code == _CODES.ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY and depth == 0:
            return _NO_INTERMEDIATE
        return _CAUSES.get(code, str(message))
    return None
