"""The certificate authorities that kbcrawler trusts."""

import os
import ssl
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi

from kbcrawler.config.environment import environment
from kbcrawler.errors import UsageError

_environment_lock = threading.RLock()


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


@contextmanager
def authorities_for_libraries() -> Iterator[None]:
    """Make the HTTP clients that libraries create inside the block trust what `ssl_context` does.

    Hugging Face, Chroma and Qdrant read SSL_CERT_FILE from the process's environment only, and
    then trust nothing else. So it points at a bundle of all the authorities until the block ends.
    """
    with _environment_lock, ExitStack() as stack:
        file, folder = own_authorities()
        if file or folder:
            bundle = Path(stack.enter_context(TemporaryDirectory())) / "authorities.pem"
            bundle.write_bytes(b"\n".join(_trusted_pems(file, folder)))
            if (before := os.environ.get("SSL_CERT_FILE")) is None:
                stack.callback(os.environ.pop, "SSL_CERT_FILE")
            else:
                stack.callback(os.environ.update, SSL_CERT_FILE=before)
            os.environ["SSL_CERT_FILE"] = str(bundle)
        yield


def _trusted_pems(file: str | None, folder: str | None) -> Iterator[bytes]:
    for certificate in ssl_context().get_ca_certs(binary_form=True):
        yield ssl.DER_cert_to_PEM_cert(certificate).encode()
    # A context lists neither a folder's certificates nor a server's own, self-signed one.
    if file:
        yield Path(file).read_bytes()
    if folder:
        yield from (path.read_bytes() for path in Path(folder).glob("*.[0-9]") if path.is_file())
