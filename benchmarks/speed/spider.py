"""The spider that is timed. It writes its stalls and peak memory to `PROBE_FILE`."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any

from parsel import Selector
from scrapy import Request, Spider

PROBE_FILE = "probe.json"
_TIMER_INTERVAL = 0.005
_TICKS_PER_MEMORY_SAMPLE = 40


def extract_by_hand(selector: Selector, xpaths: dict[str, str]) -> dict[str, list[str]]:
    return {
        field: [text.strip(": \n\t") for text in selector.xpath(xpath).getall()]
        for field, xpath in xpaths.items()
    }


class TimedSpider(Spider):
    name = "timed"

    def __init__(self, proxy: str, host_count: str, xpaths: str = "{}") -> None:
        super().__init__()
        self._meta, self._host_count = {"proxy": proxy}, int(host_count)
        self._xpaths = json.loads(xpaths)
        self._max_stall = 0.0
        self._peak_kib_by_process: dict[str, int] = {}

    async def start(self) -> AsyncIterator[Request]:
        self._monitor = asyncio.create_task(self._monitor_process())
        for number in range(self._host_count):
            yield Request(f"http://site-{number}.test/index/0", meta=self._meta)

    def parse(self, response: Any) -> Iterator[Request]:
        for link in response.css("a::attr(href)").getall():
            callback = self.parse_detail if link.startswith("/page/") else None
            yield response.follow(link, callback, meta=self._meta)

    def parse_detail(self, response: Any) -> Iterator[dict[str, Any]]:
        if self._xpaths:
            values = extract_by_hand(response.selector, self._xpaths)
            yield {"url": response.url} | values

    def closed(self, reason: str) -> None:
        self._monitor.cancel()
        self._sample_memory()
        peak_mib = sum(self._peak_kib_by_process.values()) / 1024
        probe = {"max_stall": self._max_stall, "peak_mib": peak_mib}
        Path(PROBE_FILE).write_text(json.dumps(probe))

    async def _monitor_process(self) -> None:
        """A timer fires late by all that the reactor did in one iteration."""
        for tick in count():
            due = perf_counter() + _TIMER_INTERVAL
            await asyncio.sleep(_TIMER_INTERVAL)
            self._max_stall = max(self._max_stall, perf_counter() - due)
            if tick % _TICKS_PER_MEMORY_SAMPLE == 0:
                self._sample_memory()

    def _sample_memory(self) -> None:
        """With the worker processes. `ru_maxrss` would start from the parent's."""
        children = []
        for path in Path("/proc/self/task").glob("*/children"):
            with suppress(OSError):  # the thread has exited
                children += path.read_text().split()
        for pid in "self", *children:
            with suppress(OSError):  # the process has exited
                status = Path(f"/proc/{pid}/status").read_text()
                for peak_kib in re.findall(r"VmHWM:\s*(\d+)", status):
                    self._peak_kib_by_process[pid] = int(peak_kib)
