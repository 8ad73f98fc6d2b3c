"""Serve the shop on loopback, from a background thread."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from urllib.parse import urlsplit

from demo_shop.layout import render_document
from demo_shop.pages import render_site

DEFAULT_PORT = 8765

NOT_FOUND_HTML = render_document(
    "Not found", "<h1>Page not found</h1><p>That shelf is empty.</p>"
)
STATIC_FILES = {
    "/robots.txt": ("text/plain", "User-agent: *\nDisallow: /basket\n"),
    "/opening-hours.txt": ("text/plain", "Monday to Saturday, 9:00 to 18:00\n"),
    "/style.css": ("text/css", (files("demo_shop") / "style.css").read_text("utf-8")),
}


class _Server(ThreadingHTTPServer):
    # The default of 5 drops connections when a crawl opens many at once.
    request_queue_size = 128
    pages: Mapping[str, str]


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    # Otherwise each body waits about 40 ms for its headers to be acknowledged.
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A stopped crawl disconnects during a response.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        if path in self.server.pages:
            self._send_text(HTTPStatus.OK, "text/html", self.server.pages[path])
        elif path in STATIC_FILES:
            self._send_text(HTTPStatus.OK, *STATIC_FILES[path])
        else:
            self._send_text(HTTPStatus.NOT_FOUND, "text/html", NOT_FOUND_HTML)

    def _send_text(self, status: HTTPStatus, media_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Disable the access log."""


@contextmanager
def serve(
    pages: Mapping[str, str] | None = None, *, host: str = "127.0.0.1", port: int = 0
) -> Iterator[str]:
    """Serve `pages`, by default the demo shop's, and yield the site's URL.

    The URL has no trailing slash, so ``url + path`` is a page URL. Port 0
    takes any free port. `pages` is read at each request, so changes to it take effect.
    """
    with _Server((host, port), _Handler) as server:
        server.pages = render_site() if pages is None else pages
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield f"http://{host}:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
