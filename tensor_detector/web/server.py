"""The page's server, on a thread of its own."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from aiohttp import web

from tensor_detector.web.access import Access, add_protection, listen
from tensor_detector.web.commands import Backend
from tensor_detector.web.conversation import Conversation, Shared
from tensor_detector.web.screen import MAX_BROWSERS, Screen
from tensor_detector.web.settings import PageSettings

logger = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 65_536  # four times a request with the most boxes allowed
PING_SECONDS = 20.0  # a browser that has vanished stops counting as a watcher
GRACE_SECONDS = 0.5  # at the end, for quick requests; learning is committed whole or not at all

_FOLDER = Path(__file__).parent
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class PageServer:
    """Takes its port at once, so that a port in use is reported before any slow start-up."""

    def __init__(self, settings: PageSettings) -> None:
        self.screen = Screen()
        self._listener = listen(settings)
        self._access = Access(settings.host, self._listener)
        self.url = self._access.url
        self._files = {file.name: file for file in (_FOLDER / "static").iterdir()}
        self._browsers: set[asyncio.Transport] = set()
        self._stopping: Future[None] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def start(self, backend: Backend) -> None:
        self._shared = Shared(self.screen, backend, ThreadPoolExecutor(1))
        self._thread.start()
        logger.info("The teaching page is at %s", self.url)

    def close(self) -> None:
        if self._thread.is_alive():
            self._stopping.set_result(None)
            self._thread.join()
            self._shared.encoder.shutdown()
            deadline = time.monotonic() + GRACE_SECONDS
            for worker in list(self._shared.workers):
                worker.join(max(0, deadline - time.monotonic()))
        self._listener.close()

    async def _serve(self) -> None:
        @web.middleware
        async def guard(
            request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
        ) -> web.StreamResponse:
            self._access.check_site(request)
            if request.body_exists:
                raise web.HTTPBadRequest(text="No request to this page has a body.")
            return await handler(request)

        app = web.Application(middlewares=[guard])
        app.on_response_prepare.append(add_protection)
        app.on_shutdown.append(self._hang_up)
        app.router.add_get("/", self._page)
        app.router.add_get("/static/{name}", self._static)
        app.router.add_get("/socket", self._socket)
        # No access log: addresses hold the token. No lingering to read a refused body either.
        runner = web.AppRunner(app, access_log=None, lingering_time=0)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        await asyncio.wrap_future(self._stopping)
        await runner.cleanup()

    async def _hang_up(self, _app: web.Application) -> None:
        for transport in self._browsers:  # a polite close would wait for a stalled browser
            transport.abort()

    async def _page(self, request: web.Request) -> web.Response:
        self._access.check_token(request)
        return _file(_FOLDER / "page.html")

    async def _static(self, request: web.Request) -> web.Response:
        """Needs no token: these are the published scripts, and imports could not carry it."""
        if (file := self._files.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return _file(file)

    async def _socket(self, request: web.Request) -> web.StreamResponse:
        self._access.check_token(request)
        transport = request.transport
        if transport is None or len(self._browsers) >= MAX_BROWSERS or self._stopping.done():
            raise web.HTTPServiceUnavailable(text=f"At most {MAX_BROWSERS} browsers can watch.")
        socket = web.WebSocketResponse(
            heartbeat=PING_SECONDS, max_msg_size=MAX_MESSAGE_BYTES, compress=False
        )
        self._browsers.add(transport)
        try:
            await socket.prepare(request)
            await Conversation(socket, request.query.get("tab", ""), self._shared).run()
        finally:
            self._browsers.discard(transport)
        return socket


def _file(path: Path) -> web.Response:
    return web.Response(text=path.read_text("utf-8"), content_type=_TYPES[path.suffix])
