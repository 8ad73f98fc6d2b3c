"""Makes `scrapy parse` print our items.

That command calls the spider's callback itself, and prints only what it returns.
"""

import inspect
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator, collect_asyncgen
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

type _OutputFilter = Callable[[Response, AsyncIterator[Any]], AsyncIterator[Any]]


def hook_parse_command(crawler: Crawler, filter_outputs: _OutputFilter) -> bool:
    """If the command runs the crawler, wraps its callback calls and returns True."""
    # The command replaces the spider's `start` method by a closure over itself.
    start = crawler.spidercls.start
    if getattr(start, "__module__", None) != "scrapy.commands.parse":
        return False
    command = inspect.getclosurevars(start).nonlocals.get("self")
    if command is None or not hasattr(command, "run_callback"):
        return False
    run_callback = command.run_callback

    def run_filtered_callback(response: Response, *arguments: Any) -> Deferred[Any]:
        def apply_filter(outputs: Iterable[Any]) -> Deferred[Any]:
            filtered = filter_outputs(response, as_async_generator(outputs))
            return deferred_from_coro(collect_asyncgen(filtered))

        result: Deferred[Any] = run_callback(response, *arguments)
        return result.addCallback(apply_filter)

    command.run_callback = run_filtered_callback
    return True
