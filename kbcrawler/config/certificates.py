"""The certificate authorities that kbcrawler trusts."""

import ssl
from pathlib import Path

import certifi

from kbcrawler.config.environment import environment
from kbcrawler.errors import UsageError


def own_authorities() -> tuple[str | None, str | None]:
    """Return the file and the folder that SSL_CERT_FILE and SSL_CERT_DIR name.

    Raises UsageError for a file that holds no certificate.
    """
    variables = environment()
    file, folder = (
        str(Path(variables[name]).expanduser()) if name in variables else None
        for name in ("SSL_CERT_FILE", "SSL_CERT_DIR")
    )
    if file:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
        except OSError as error:
            cause = "it is not PEM" if isinstance(error, ssl.SSLError) else error.strerror
            raise UsageError(f"Cannot read SSL_CERT_FILE, which is {file}: {cause}.") from None
    return file, folder


def ssl_context() -> ssl.SSLContext:
    """Build a context that trusts the system's authorities, Mozilla's and the user's own.

    Python reads the system's store on Linux and Windows, but finds none on most Macs.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    context.load_verify_locations(certifi.where())
    if any(own := own_authorities()):
        context.load_verify_locations(*own)
    return context
