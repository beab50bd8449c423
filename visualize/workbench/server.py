"""Serving the page to this computer alone, and only to whoever holds the token."""

import secrets
import socket
import threading
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from neuronet.errors import SettingError
from visualize.workbench import bundle, limits
from visualize.workbench.conversation import Conversation
from visualize.workbench.session import Session

LOOPBACK = "127.0.0.1"
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
REFUSAL = "This address is not enough. Open the whole one that neuronet workbench printed, with its token."


class Server:
    """Takes its port at once, so that `address` can be opened even before `run` is called."""

    def __init__(self, session: Session, *, port: int = 0) -> None:
        try:
            self.listener = socket.create_server((LOOPBACK, port))
        except (OSError, OverflowError):
            raise SettingError(
                f"Port {port} is in use or not allowed. Choose another with --port, or 0 for any free one."
            ) from None
        # asyncio does this only for sockets of its own. Without it, the end of a reply can wait 40 ms to leave.
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.session = session
        self.port: int = self.listener.getsockname()[1]
        self.token = secrets.token_urlsafe(24)
        self.address = f"http://{LOOPBACK}:{self.port}/?token={self.token}"
        # Browsers leave out the port if it is HTTP's own.
        self._hosts = [f"{name}:{self.port}".removesuffix(":80") for name in (LOOPBACK, "localhost")]
        self._one_at_a_time = threading.Lock()
        config = uvicorn.Config(
            Starlette(routes=[Route("/", self._page), WebSocketRoute("/socket", self._socket)]),
            log_config=None,
            lifespan="off",
            proxy_headers=False,
            ws_max_size=2 * limits.MESSAGE_BYTES,  # Just past our own limit, the page still gets a message.
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until Ctrl-C or `stop`."""
        with self.listener, suppress(KeyboardInterrupt):
            self._uvicorn.run([self.listener])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def _admits(self, connection: HTTPConnection) -> bool:
        """The Host stops a foreign name that points here, and the Origin stops another site's script."""
        host, origin = connection.headers.get("host"), connection.headers.get("origin")
        is_own_origin = origin == f"http://{host}" or (origin is None and connection.scope["type"] == "http")
        token = connection.query_params.get("token", "")
        return host in self._hosts and is_own_origin and secrets.compare_digest(token.encode(), self.token.encode())

    def _page(self, request: Request) -> Response:
        if not self._admits(request):
            return PlainTextResponse(REFUSAL, 403, HEADERS)
        sockets = " ".join(f"ws://{host}" for host in self._hosts)
        return HTMLResponse(bundle.document("socket", connects_to=sockets), headers=HEADERS)

    async def _socket(self, connection: WebSocket) -> None:
        if not self._admits(connection):
            return await connection.close()
        await connection.accept()
        conversation = Conversation(self.session)
        with suppress(WebSocketDisconnect):
            while (message := await connection.receive())["type"] == "websocket.receive":
                await connection.send_text(await run_in_threadpool(self._answer, conversation, message.get("text")))

    def _answer(self, conversation: Conversation, request: str | None) -> str:
        with self._one_at_a_time:
            return conversation.answer(request or "")
