"""Messages as bytes. With KB_WORKER_KEY they are encrypted, and no others are believed."""

import hashlib
from base64 import urlsafe_b64encode
from typing import Any

import msgspec
from cryptography.fernet import Fernet, InvalidToken

from kbcrawler.config.environment import environment
from kbcrawler.distributed.address import Address
from kbcrawler.errors import UsageError

KEY_NAME = "KB_WORKER_KEY"
# A shorter key could be guessed offline from one captured message.
SHORTEST_KEY = 16


class _Sealed(msgspec.Struct):
    sealed: str


class Codec:
    """Encodes messages as JSON, and encrypts them if there is a key."""

    def __init__(self, key: str | None) -> None:
        self._cipher = None
        if key:
            stretched = hashlib.scrypt(key.encode(), salt=b"kbcrawler", n=2**14, r=8, p=1, dklen=32)
            self._cipher = Fernet(urlsafe_b64encode(stretched))

    @property
    def is_sealed(self) -> bool:
        """Tell whether messages are encrypted."""
        return self._cipher is not None

    def encode(self, message: msgspec.Struct) -> bytes:
        """Turn a message into bytes."""
        data = msgspec.json.encode(message)
        if self._cipher:
            return msgspec.json.encode(_Sealed(self._cipher.encrypt(data).decode()))
        return data

    def decode(self, data: bytes, shape: Any) -> Any:
        """Turn bytes into a message. Returns None for anything that is not of that shape."""
        try:
            if self._cipher:
                data = self._cipher.decrypt(msgspec.json.decode(data, type=_Sealed).sealed)
            return msgspec.json.decode(data, type=shape)
        except (msgspec.DecodeError, InvalidToken, ValueError, RecursionError):
            return None


PLAIN = Codec(None)


def own_codec(address: Address) -> Codec:
    """Return the codec for this machine's key. Only a Redis on this machine may go without one."""
    key = environment().get(KEY_NAME)
    if not key and not address.is_local:
        raise UsageError(
            f"Redis at {address.shown} is on another machine, and whoever can write to it could "
            f"forge pages and send workers to private addresses. Set {KEY_NAME} to one random "
            f"text of {SHORTEST_KEY} characters or more, on the publisher and on every worker."
        )
    if key and len(key) < SHORTEST_KEY:
        raise UsageError(f"{KEY_NAME} is too short. Give at least {SHORTEST_KEY} characters.")
    return Codec(key)


def needs_key(what: str) -> UsageError:
    """Return the error for a secret that would pass through Redis unencrypted."""
    return UsageError(
        f"{what} would lie open in Redis. Set {KEY_NAME} to one long random text, "
        "here and on every worker, and all that passes is encrypted."
    )
