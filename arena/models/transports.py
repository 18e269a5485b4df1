"""Sends a request once, for the arena or for a program behind the gateway."""

from collections.abc import Awaitable, Callable
from functools import cache, cached_property
from importlib import import_module
from ssl import SSLContext
from types import ModuleType
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from arena.models.access import Access
from arena.models.wire import Answer, CallFailure, Request

if TYPE_CHECKING:
    import httpx
    import httpx2

Send = Callable[[Request], Awaitable[Answer | CallFailure]]

CONNECT_SECONDS = 30
MAX_REPLY = 128 << 20


class Sdk:
    """Requests go where one SDK's client says, with its headers and credentials. Retries are the arena's own.

    The client is asked once. Its own `post` would work all that out for each call, at a fifth of a step's CPU.
    """

    def __init__(self, name: str, access: Access) -> None:
        self._name, self._access = name, access
        # A client for each call in flight: a shared pool looks over all its connections twice for every request.
        self._idle: list[httpx2.AsyncClient] = []
        self._url = cache(self._address)

    async def send(self, request: Request) -> Answer | CallFailure:
        import httpx2

        http = self._idle.pop() if self._idle else httpx2.AsyncClient(verify=certificates())
        try:
            return await self._post(httpx2, http, request)
        finally:
            self._idle.append(http)

    async def relay(self, http: "httpx.AsyncClient", request: Request) -> Answer | CallFailure:
        """Send another program's request, with its own headers, over the gateway's connections."""
        import httpx

        return await self._post(httpx, http, request)

    def load(self) -> ModuleType:
        return import_module(self._name)

    async def aclose(self) -> None:
        for http in self._idle:
            await http.aclose()

    @cached_property
    def _client(self) -> Any:
        import httpx2

        module, url = self.load(), urlsplit(self._access.url)._replace(query="").geturl()
        make = module.AsyncOpenAI if self._name == "openai" else module.AsyncAnthropic
        return make(api_key=self._access.key, base_url=url, http_client=httpx2.AsyncClient(verify=certificates()))

    @cached_property
    def _headers(self) -> dict[str, str]:
        given = {**self._client.default_headers, **self._client.auth_headers}
        headers = {name.lower(): value for name, value in given.items() if isinstance(value, str)}
        return {name: value for name, value in headers.items() if not name.startswith("x-stainless")}

    def _address(self, library: ModuleType, path: str, beta: bool) -> Any:
        query = ({"beta": "true"} if beta else {}) | dict(parse_qsl(urlsplit(self._access.url).query))
        return library.URL(str(self._client.base_url).rstrip("/") + path, params=query)

    async def _post(self, library: ModuleType, http: Any, request: Request) -> Answer | CallFailure:
        """`library` is httpx, or the SDKs' httpx2. They have one interface, but no type in common."""
        outgoing = http.build_request(
            "POST",
            self._url(library, request.api.PATH, request.beta),
            headers=self._headers | dict(request.headers),
            content=request.body,
            timeout=library.Timeout(request.patience, connect=CONNECT_SECONDS),
        )
        try:
            response = await http.send(outgoing, stream=True)
        except (OSError, library.HTTPError) as error:
            return CallFailure(f"no answer: {error!r}", maybe_billed=_hung(error), hung=_hung(error))
        return await _read(response, library.HTTPError)


@cache
def certificates() -> SSLContext:
    """What the SDKs trust. Loading it is most of the cost of a new client."""
    import httpx2

    return httpx2.create_ssl_context()


async def _read(response: "httpx.Response | httpx2.Response", broken: type[Exception]) -> Answer | CallFailure:
    body = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_REPLY:
                return CallFailure(f"the reply is longer than {MAX_REPLY >> 20} MiB", maybe_billed=True)
    except (OSError, broken) as error:
        return CallFailure(f"the reply was cut: {error!r}", maybe_billed=response.status_code == 200, hung=_hung(error))
    finally:
        await response.aclose()
    return Answer(response.status_code, response.headers, bytes(body))


def _hung(error: BaseException) -> bool:
    return type(error).__name__ == "ReadTimeout"
