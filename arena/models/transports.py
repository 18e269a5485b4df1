"""Two ways to send a request once: the maker's SDK for the arena's own calls, and httpx for the gateway's."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from arena.models.access import Access
from arena.models.wire import Answer, Failure, Request

if TYPE_CHECKING:
    import httpx
    import httpx2

Send = Callable[[Request], Awaitable[Answer | Failure]]

CONNECT_SECONDS = 30
MAX_REPLY = 128 << 20


class Sdk:
    """One SDK's client. It knows how to address and authenticate a request; retries are the arena's own."""

    def __init__(self, name: str, access: Access) -> None:
        import httpx2

        url = urlsplit(access.url)
        self._query = dict(parse_qsl(url.query))
        options: dict[str, Any] = {
            "api_key": access.key,
            "base_url": url._replace(query="").geturl(),
            "default_query": self._query,
            "max_retries": 0,
            "http_client": httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None)),
        }
        self.client: Any
        if name == "openai":
            import openai

            self.client, self._error = openai.AsyncOpenAI(**options), openai.APIError
        else:
            import anthropic

            self.client, self._error = anthropic.AsyncAnthropic(**options), anthropic.APIError  # type: ignore[assignment]

    async def send(self, request: Request) -> Answer | Failure:
        import httpx2

        options = {"timeout": httpx2.Timeout(request.patience, connect=CONNECT_SECONDS)}
        try:
            response = await self.client.post(
                request.api.PATH, cast_to=httpx2.Response, content=request.body, options=options, stream=True
            )
        except self._error as error:
            if refusal := getattr(error, "response", None):
                return Answer(refusal.status_code, refusal.headers, refusal.content)
            return _unanswered(error.__cause__ or error)
        except (OSError, httpx2.HTTPError) as error:
            return _unanswered(error)
        return await _read(response, httpx2.HTTPError, self._error)

    async def relay(self, http: "httpx.AsyncClient", request: Request) -> Answer | Failure:
        """Send another program's request, with its own headers, to where this SDK would and with its credentials."""
        import httpx

        ours = {**self.client.default_headers, **self.client.auth_headers}
        headers = {name.lower(): value for name, value in ours.items() if isinstance(value, str)}
        headers = {name: value for name, value in headers.items() if not name.startswith("x-stainless")}
        outgoing = http.build_request(
            "POST",
            str(self.client.base_url).rstrip("/") + request.api.PATH,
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


async def _read(response: "httpx.Response | httpx2.Response", *errors: type[Exception]) -> Answer | Failure:
    broken: tuple[type[Exception], ...] = (OSError, *errors)
    body = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_REPLY:
                return Failure(f"the reply is longer than {MAX_REPLY >> 20} MiB", maybe_billed=True)
    except broken as error:
        return Failure(f"the reply was cut: {error!r}", maybe_billed=response.status_code == 200, hung=_hung(error))
    finally:
        await response.aclose()
    return Answer(response.status_code, response.headers, bytes(body))


def _unanswered(error: BaseException) -> Failure:
    return Failure(f"no answer: {error!r}", maybe_billed=_hung(error), hung=_hung(error))


def _hung(error: BaseException) -> bool:
    return type(error).__name__ in ("ReadTimeout", "APITimeoutError")  # Four libraries, with no base class in common.
