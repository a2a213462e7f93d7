"""The HTTP client under the SDKs: proxies, certificates and keepalive."""

import os
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any
from urllib.request import getproxies

from harness.core.imports import is_command
from harness.core.model import ModelError

_CONNECT_SECONDS = 30
# Far above what the scheduler opens, so that no request waits for a connection.
_CONNECTIONS = 10_000
# A NAT drops a connection that is silent for a few minutes, as it is while a model thinks.
KEEPALIVE_SECONDS = 60


def http_client(sdk: Any) -> Any:
    """A client for this SDK. Raises ModelError where the environment's settings are unusable."""
    import httpx2

    # The thread needs it, and imports in two threads can deadlock.
    from httpcore2 import default_ssl_context  # noqa: F401

    proxies = [getproxies().get(scheme, "") for scheme in ("all", "http", "https")]
    # aiohttp is the faster, but speaks no SOCKS.
    is_socks = any(proxy.startswith("socks") for proxy in proxies)
    _import_aiohttp()
    # OpenSSL reads the certificates while Python imports the SDK's client.
    with ThreadPoolExecutor(1) as thread:
        tls = thread.submit(_tls_context, os.environ.get("SSL_CERT_FILE"))
        client_class = sdk.DefaultAsyncHttpxClient if is_socks else sdk.DefaultAioHttpClient
    try:
        client = client_class(
            verify=tls.result(),
            limits=httpx2.Limits(max_connections=_CONNECTIONS),
            # The scheduler times the request as a whole.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            follow_redirects=False,
        )
    except (ValueError, httpx2.InvalidURL):
        # It is not quoted: it may hold a password.
        raise ModelError(
            "the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used.",
            "fatal",
            mend="Write it as http://HOST:PORT or socks5://HOST:PORT, or unset it.",
        ) from None
    # The SDK sends its own of two, and HTTP/1.1 implies the third. Merging them costs each request.
    for name in ("accept", "user-agent", "connection"):
        del client.headers[name]
    # The SDKs' aiohttp transport takes socket options, but ignores them.
    for transport in (
        () if is_socks else filter(None, (client._transport, *client._mounts.values()))
    ):
        transport.client = partial(_session, transport)
    return client


def connection_error(error: Exception, host: str, reason: str) -> ModelError:
    """What to make of an SDK's connection error. `reason` has no key in it."""
    from aiohttp import ClientConnectorError, ClientHttpProxyError, ConnectionTimeoutError

    what = f"the connection to {host} failed: {reason}"
    if _is_caused_by(error, ssl.SSLCertVerificationError):
        mend = "If a proxy or a gateway signs with its own CA, name that in SSL_CERT_FILE."
        return ModelError(what, "fatal", mend=mend)
    # The SDKs give a dropped connection the same class as a refused one; aiohttp does not.
    refused = ClientConnectorError, ClientHttpProxyError, ConnectionTimeoutError
    return ModelError(
        what,
        "transient",
        mend="Check the network, the base URL, and that the server is running.",
        may_be_billed=not _is_caused_by(error, *refused),
    )


def _is_caused_by(error: BaseException | None, *kinds: type) -> bool:
    return error is not None and (
        isinstance(error, kinds) or _is_caused_by(error.__cause__ or error.__context__, *kinds)
    )


def _import_aiohttp() -> None:
    """It would read all certificates twice, for defaults that no session of the command uses."""
    if is_command() and "aiohttp" not in sys.modules:
        named = os.environ.get("SSL_CERT_FILE")
        os.environ["SSL_CERT_FILE"] = os.devnull
        try:
            import aiohttp  # noqa: F401
        finally:
            del os.environ["SSL_CERT_FILE"]
            os.environ.update({} if named is None else {"SSL_CERT_FILE": named})


@cache
def _tls_context(cert_file: str | None) -> ssl.SSLContext:
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise ModelError(
            f"the certificates in SSL_CERT_FILE ({cert_file}) cannot be read: {error.strerror}.",
            "fatal",
            mend="Set it to a PEM file, or unset it.",
        ) from None


def _session(transport: Any) -> Any:
    from aiohttp import ClientSession, DummyCookieJar, TCPConnector

    connector = TCPConnector(
        limit=_CONNECTIONS,
        keepalive_timeout=transport.limits.keepalive_expiry,
        ssl=transport.ssl_context,
        socket_factory=_keepalive_socket,
    )
    # httpx, above it, keeps the cookies.
    return ClientSession(connector=connector, cookie_jar=DummyCookieJar())


def _keepalive_socket(address: tuple[Any, ...]) -> socket.socket:
    opened = socket.socket(*address[:3])
    opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    # macOS calls the first TCP_KEEPALIVE.
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):
        if hasattr(socket, name):
            opened.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), KEEPALIVE_SECONDS)
    return opened
