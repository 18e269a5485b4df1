"""Two ways to send a request once: the maker's SDK for the arena's own calls, and httpx for the gateway's."""

from collections.abc import Awaitable, Callable
from functools import cache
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
    """One SDK's clients. They know how to address and authenticate a request; retries are the arena's own."""

    def __init__(self, name: str, access: Access) -> None:
        url = urlsplit(access.url)
        self._name = name
        self._query = dict(parse_qsl(url.query))
        self._address = {"api_key": access.key, "base_url": url._replace(query="").geturl()}
        # A client for each call in flight: a shared pool looks over all its connections twice for every request.
        self._clients: list[Any] = []
        self._idle: list[Any] = []

    def load(self) -> ModuleType:
        return import_module(self._name)

    async def send(self, request: Request) -> Answer | CallFailure:
        client = self._idle.pop() if self._idle else self._another()
        try:
            return await self._post(client, request)
        finally:
            self._idle.append(client)

    async def aclose(self) -> None:
        for client in self._clients:
            await client.close()

    def _another(self) -> Any:
        import httpx2

        module = self.load()
        make = module.AsyncOpenAI if self._name == "openai" else module.AsyncAnthropic
        http = httpx2.AsyncClient(verify=certificates())
        self._clients.append(make(**self._address, default_query=self._query, max_retries=0, http_client=http))
        return self._clients[-1]

    async def _post(self, client: Any, request: Request) -> Answer | CallFailure:
        import httpx2

        options = {"timeout": httpx2.Timeout(request.patience, connect=CONNECT_SECONDS)}
        try:
            response = await client.post(
                request.api.PATH, cast_to=httpx2.Response, content=request.body, options=options, stream=True
            )
        except self.load().APIError as error:
            if refusal := getattr(error, "response", None):
                return Answer(refusal.status_code, refusal.headers, refusal.content)
            return _unanswered(error.__cause__ or error)
        except (OSError, httpx2.HTTPError) as error:
            return _unanswered(error)
        return await _read(response, httpx2.HTTPError, self.load().APIError)

    async def relay(self, http: "httpx.AsyncClient", request: Request) -> Answer | CallFailure:
        """Send another program's request, with its own headers, to where this SDK would and with its credentials."""
        import httpx

        client = self._clients[0] if self._clients else self._another()
        ours = {**client.default_headers, **client.auth_headers}
        headers = {name.lower(): value for name, value in ours.items() if isinstance(value, str)}
        headers = {name: value for name, value in headers.items() if not name.startswith("x-stainless")}
        outgoing = http.build_request(
            "POST",
            str(client.base_url).rstrip("/") + request.api.PATH,
            params=({"beta": "true"} if request.beta else {}) | self._query,
            headers=headers | dict(request.headers),
            content=request.body,
            timeout=httpx.Timeout(request.patience, connect=CONNECT_SECONDS),
        )
        try:
            response = await http.send(outgoing, stream=True)
        except (OSError, httpx.HTTPError) as error:
            return _unanswered(error)
        return await _read(response, httpx.HTTPError)


@cache
def certificates() -> SSLContext:
    """What the SDKs trust. Loading it is most of the cost of a new client."""
    import httpx2

    return httpx2.create_ssl_context()


async def _read(response: "httpx.Response | httpx2.Response", *errors: type[Exception]) -> Answer | CallFailure:
    broken: tuple[type[Exception], ...] = (OSError, *errors)
    body = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_REPLY:
                return CallFailure(f"the reply is longer than {MAX_REPLY >> 20} MiB", maybe_billed=True)
    except broken as error:
        return CallFailure(f"the reply was cut: {error!r}", maybe_billed=response.status_code == 200, hung=_hung(error))
    finally:
        await response.aclose()
    return Answer(response.status_code, response.headers, bytes(body))


def _unanswered(error: BaseException) -> CallFailure:
    return CallFailure(f"no answer: {error!r}", maybe_billed=_hung(error), hung=_hung(error))


def _hung(error: BaseException) -> bool:
    return type(error).__name__ in ("ReadTimeout", "APITimeoutError")  # Four libraries, with no base class in common.
