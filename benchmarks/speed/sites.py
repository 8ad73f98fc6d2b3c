"""The corpus sites that are timed, and a loopback server for them."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.parse import urlsplit
from zlib import crc32

from scrapy_structor.dom.page import decode_html

_XPATHS = json.loads(Path(__file__).with_name("by_hand.json").read_text("utf-8"))
SITE_NAMES = ["swde/book/booksamillion", *_XPATHS]
_LINKS_PER_INDEX = 50


@dataclass
class SavedSite:
    directory: Path
    vertical: str
    rows: list[dict[str, Any]]
    pages: list[tuple[str, str]]  # URLs and HTML
    xpaths: dict[str, str]  # by field, as a spider's author would write them
    model: Path | None

    @classmethod
    def read(
        cls, directory: Path, max_pages: int | None = None, models: Path | None = None
    ) -> SavedSite:
        """`models` has a model for each fold."""
        directory = directory.resolve()
        lines = (directory / "labels.jsonl").read_text("utf-8").splitlines()
        rows = list(map(json.loads, lines[:max_pages]))
        pages = [
            (row["url"], decode_html((directory / row["file"]).read_bytes()))
            for row in rows
        ]
        xpaths = _XPATHS.get("/".join(directory.parts[-3:]), {})
        if (xpaths_path := directory / "selectors.json").exists():
            xpaths = json.loads(xpaths_path.read_text())
        fold = (directory / "FOLD").read_text().strip()
        model = models.resolve() / fold if models else None
        return cls(directory, directory.parent.name, rows, pages, xpaths, model)

    @property
    def title(self) -> str:
        size = mean(len(html.encode()) for _, html in self.pages) / 1000
        return f"{self.directory.name}, {size:.0f} kB"


@contextmanager
def serve_site(site: SavedSite, page_count: int) -> Iterator[str]:
    """Yields the URL of a proxy, behind which every host is a copy of `site`.

    /index/N links to the detail pages from N on, which repeat the saved ones.
    """
    bodies = [html.encode() for _, html in site.pages]

    def build_body(host: str, path: str) -> bytes:
        number = int(path.rpartition("/")[2])
        if path.startswith("/page/"):
            index = (crc32(host.encode()) + number) % len(bodies)
            return bodies[index] + f"<!-- {number} -->".encode()
        end = min(number + _LINKS_PER_INDEX, page_count)
        links = [f"/index/{end}"] * (end < page_count)
        links += (f"/page/{index}" for index in range(number, end))
        rows = "".join(f'<li><a href="{link}">{link}</a></li>' for link in links)
        return f"<title>Catalogue</title><ul>{rows}</ul>".encode()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            url = urlsplit(self.path)
            body = build_body(url.netloc, url.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
