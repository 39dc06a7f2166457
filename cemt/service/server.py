"""The routes, and the process that listens for them."""

import asyncio
import ipaddress
import logging
import os
import secrets
import signal
import socket
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

import msgspec
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from cemt import __version__
from cemt.errors import InputError
from cemt.service import openapi
from cemt.service.answers import Answers, respond
from cemt.service.messages import Health, Problem, Refusal

logger = logging.getLogger(__name__)


def create_app(answers: Answers, max_body: int, token: str | None) -> FastAPI:
    """`max_body` is in bytes. With a `token`, requests to /score and /triage must bear it."""
    app = FastAPIOffline(title="cemt", redoc_url=None, swagger_ui_parameters={"validatorUrl": None})
    document = openapi.document(answers.example_requests(), max_body, token is not None)
    app.openapi = lambda: document  # type: ignore[method-assign]
    worker = ThreadPoolExecutor(1)  # the model serves one request at a time, and /health is answered meanwhile

    async def handle(request: Request, answer: Callable[[bytes], msgspec.Struct]) -> Response:
        if token is not None:
            _check_token(request, token)
        body = await _read_body(request, max_body)
        return _json(await asyncio.get_running_loop().run_in_executor(worker, respond, answer, body))

    @app.get("/")
    async def home() -> Response:
        return RedirectResponse("docs")  # relative, so that it also works behind a proxy's prefix

    @app.get("/health")
    async def health() -> Response:
        return _json(msgspec.json.encode(Health("ok", __version__)))

    @app.post("/score")
    async def score(request: Request) -> Response:
        return await handle(request, answers.score)

    @app.post("/triage")
    async def triage(request: Request) -> Response:
        return await handle(request, answers.triage)

    @app.exception_handler(Refusal)
    async def refuse(request: Request, refusal: Refusal) -> Response:
        challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
        return _json(msgspec.json.encode(refusal.problem), refusal.status, challenge)

    @app.exception_handler(HTTPException)
    async def refuse_route(request: Request, error: HTTPException) -> Response:
        problem = Problem(f"{error.detail}; the routes are POST /score, POST /triage, GET /health and GET /docs")
        return _json(msgspec.json.encode(problem), error.status_code, error.headers)

    return app


def _json(content: bytes, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(content, status, headers, "application/json")


def _check_token(request: Request, token: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secrets.compare_digest(given.strip().encode("latin-1"), token.encode()):
        raise Refusal(401, "this service needs its token, in the header `Authorization: Bearer TOKEN`")


async def _read_body(request: Request, limit: int) -> bytes:
    """A body that states its length is refused unread, and any other as soon as it passes the limit."""
    too_large = f"the body is longer than the limit of {limit:,} bytes; send fewer segments at a time"
    if int(request.headers.get("content-length", 0)) > limit:
        raise Refusal(413, too_large)
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            if len(body) > limit:
                raise Refusal(413, too_large)
    except ClientDisconnect:
        raise Refusal(400, "the connection ended before the body did; send it again") from None
    return bytes(body)


def token_from_environment() -> str | None:
    token = os.environ.get("CEMT_TOKEN")
    if token is not None and not token.strip():
        raise InputError("CEMT_TOKEN is set, but empty; give it a token, or unset it to serve without one")
    return token and token.strip()


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each short answer waits 40 ms
    return listener


def serve(app: FastAPI, listener: socket.socket, has_token: bool) -> None:
    """Answer until SIGTERM or Ctrl-C, and then finish the requests in progress."""
    host, port = listener.getsockname()[:2]
    if not has_token and not ipaddress.ip_address(host).is_loopback:
        logger.warning("anyone who can reach this machine can use the service; set CEMT_TOKEN to require a token")
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off"))
    before = signal.signal(signal.SIGTERM, server.handle_exit)  # uvicorn raises it again when done: that is no failure
    try:
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        logger.info(f"listening on {address}; the routes are described at {address}/docs")
        server.run([listener])
    finally:
        signal.signal(signal.SIGTERM, before)
