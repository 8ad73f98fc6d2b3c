"""A command that checks our settings, and reports our errors in one message."""

import io
import signal
import sys
from abc import abstractmethod
from argparse import Namespace
from typing import Any, ClassVar

from scrapy.commands import ScrapyCommand
from scrapy.settings import Settings

from scrapy_structor.errors import StructorError
lazy from scrapy_structor.crawl.settings import DEFAULTS, check_names


class StructorCommand(ScrapyCommand):
    settings: Settings
    default_settings: ClassVar[dict[str, Any]] = {"LOG_LEVEL": "WARNING"}

    @abstractmethod
    def execute(self, args: list[str], opts: Namespace) -> None: ...

    def run(self, args: list[str], opts: Namespace) -> None:
        self.settings.setdict(DEFAULTS, "default")
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors in (
            "strict",
            "surrogateescape",
        ):
            # Reports quote page text, which the locale's encoding may lack.
            sys.stdout.reconfigure(errors="backslashreplace")
        # Ctrl-C ends the process at once: the reactor could swallow an exception.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            check_names(self.settings)
            self.execute(args, opts)
        except StructorError as error:
            print(error, file=sys.stderr)
            self.exitcode = 1
