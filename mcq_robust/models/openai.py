"""Any server of the OpenAI chat protocol. It has one endpoint, and aiohttp costs a third of the SDK's CPU."""

from collections.abc import Mapping
from typing import Any

import aiohttp
import msgspec

from mcq_robust.core.calls import Reply, Request
from mcq_robust.core.design import Responder
from mcq_robust.core.types import Stop
from mcq_robust.models import http
from mcq_robust.models.base import (
    DEFAULT_MAX_TOKENS,
    REMOTE,
    Access,
    BatchModel,
    Halt,
    Job,
    Provider,
    Retry,
    Vendor,
    answer_schema,
)
from mcq_robust.models.http import field, text_of

_STOPS: dict[str, Stop] = {"length": "truncated", "content_filter": "refused"}
_VENDOR = Vendor("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",), "/chat/completions")
_JSON = {"Content-Type": "application/json"}


class OpenAIModel(BatchModel):
    def __init__(self, responder: Responder, access: Access) -> None:
        spec = self._spec = responder.spec
        self._url = responder.endpoint or ""
        is_openai = self._url == _VENDOR.url
        # Other servers refuse a limit above their context, and set their own. Ollama reads only `max_tokens`.
        limit_field = spec.max_tokens_field or ("max_completion_tokens" if is_openai else "max_tokens")
        settings = {
            "model": responder.model_id,
            limit_field: spec.max_tokens or (DEFAULT_MAX_TOKENS if is_openai else None),
            "temperature": spec.temperature,
            "top_p": spec.top_p,
            "reasoning_effort": spec.reasoning_effort,
        }
        self._settings = {name: value for name, value in settings.items() if value is not None}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers={"Authorization": f"Bearer {access.key}"} if access.key else None,
            timeout=aiohttp.ClientTimeout(total=spec.timeout, sock_connect=http.CONNECT_TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=_proxy(self._url),
        )

    async def close(self) -> None:
        await self._session.close()

    async def reply(self, request: Request) -> Reply:
        data = msgspec.json.encode(self._body(request))
        response, content = await self._send("POST", "/chat/completions", data=data, headers=_JSON)
        return _read(response.status, http.parse_body(content), response.headers)

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {**self._settings, "messages": request.messages}
        if request.label_only and self._spec.answer_format == "json":
            schema = {"name": "choice", "strict": True, "schema": answer_schema(request)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body | self._spec.extra_body

    async def _send(self, method: str, path: str, **options: Any) -> tuple[aiohttp.ClientResponse, bytes]:
        try:
            async with self._session.request(method, self._url + path, allow_redirects=False, **options) as response:
                return response, await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Retry(f"cannot connect to {self._url} ({error})", "connection") from None
        except TimeoutError:
            raise Retry(f"no reply in {self._spec.timeout:g} s", "timeout") from None
        except (aiohttp.ClientError, OSError) as error:
            raise Retry(f"the connection broke ({type(error).__name__})") from None

    async def _fetch(self, method: str, path: str, **options: Any) -> bytes:
        response, content = await self._send(method, path, **options)
        if response.status >= 300:
            raise Halt(http.error_reply(response.status, http.parse_body(content), response.headers).detail)
        return content

    async def _fetch_object(self, method: str, path: str, wanted: str, **options: Any) -> Any:
        body = http.parse_body(await self._fetch(method, path, **options))
        if field(body, wanted) is None:
            raise Retry(f"the reply to {path} has no `{wanted}`")
        return body

    async def submit(self, token: str, requests: Mapping[str, Request]) -> str:
        lines = [
            {"custom_id": call, "method": "POST", "url": "/v1/chat/completions", "body": self._body(request)}
            for call, request in requests.items()
        ]
        form = aiohttp.FormData({"purpose": "batch"})
        form.add_field("file", msgspec.json.Encoder().encode_lines(lines), filename=f"{token}.jsonl")
        file = await self._fetch_object("POST", "/files", "id", data=form)
        job = {
            "input_file_id": file["id"],
            "endpoint": "/v1/chat/completions",
            "completion_window": "24h",
            "metadata": {"mcq_robust": token},
        }
        return str((await self._fetch_object("POST", "/batches", "id", json=job))["id"])

    async def candidates(self, job: Job) -> list[str]:
        query = {"limit": "100"}
        while True:
            page = await self._fetch_object("GET", "/batches", "data", params=query)
            batches = http.entries(page["data"])
            found = [batch["id"] for batch in batches if field(batch, "metadata", "mcq_robust") == job.token]
            if found or not batches or not page.get("has_more"):
                return found
            query["after"] = batches[-1]["id"]

    async def collect(self, remote: str) -> dict[str, Reply | None] | None:
        batch = await self._fetch_object("GET", f"/batches/{remote}", "status")
        if batch["status"] not in ("completed", "failed", "expired", "cancelled"):
            return None
        results = {}
        for file in filter(None, (batch.get("error_file_id"), batch.get("output_file_id"))):
            for line in map(http.parse_body, (await self._fetch("GET", f"/files/{file}/content")).splitlines()):
                status = field(line, "response", "status_code")
                reply = http.batch_entry(
                    _read, status if isinstance(status, int) else 500, field(line, "response", "body")
                )
                results[text_of(field(line, "custom_id"))] = reply
        return results


def _proxy(url: str) -> str | None:
    """The environment's proxy, looked up once.

    aiohttp's `trust_env` does so for every request, and sends .netrc too.
    """
    from urllib.parse import urlsplit
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return None if is_local or proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)


def _read(status: int, body: Any, headers: Mapping[str, str] | None = None) -> Reply:
    if status >= 300:
        return http.error_reply(status, body, headers)
    choice = field(body, "choices", 0)
    message, finish = field(choice, "message"), text_of(field(choice, "finish_reason"))
    if not isinstance(message, dict) and finish not in _STOPS:
        return http.embedded_error(body)
    if finish in ("error", "abort"):
        raise Retry(f"the server gave up on the reply ({finish})")
    content, refusal = field(message, "content"), text_of(field(message, "refusal"))
    parts = (text_of(field(part, "text")) for part in http.entries(content) if field(part, "type") in ("text", None))
    thoughts = (text_of(field(message, name)) for name in ("reasoning", "reasoning_content", "thinking_content"))
    return Reply(
        text=text_of(content) or "".join(parts) or refusal,
        stop="refused" if refusal else _STOPS.get(finish, "finished"),
        detail="" if finish == "stop" else finish,
        reasoning=next(filter(None, thoughts), ""),
        input_tokens=http.tokens(field(body, "usage", "prompt_tokens")),
        output_tokens=http.tokens(field(body, "usage", "completion_tokens")),
        served=text_of(field(body, "model")),
    )


PROVIDER = Provider(OpenAIModel, REMOTE, vendor=_VENDOR, concurrency=8, question_fields=("messages", "prompt", "input"))
