"""Running `scrapy structor-train` in a subprocess, with progress and cancellation."""

import asyncio
import codecs
import os
import re
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

_PROGRESS_BAR = re.compile(r"(.+?): +(?:(\d+)%\||\d+it )")
_MAX_LOG_LINES = 100


@dataclass(frozen=True)
class TrainingConfig:
    command: Sequence[str]
    output_directory: Path
    setting: str  # the STRUCTOR_MODEL line for settings.py
    is_configured: bool  # whether the project's settings already have it


@dataclass(frozen=True)
class ValueChange:
    page: str  # a sample's id
    field: str | None  # None if the whole item appeared or disappeared
    before: str
    after: str


@dataclass
class TrainingJob:
    status: Literal["running", "failed", "stopped", "done"] = "running"
    stage: str = "Loading the model"
    progress: float = 0  # of the stage
    log: list[str] = field(default_factory=list)  # stderr, without progress bars
    report: str = ""  # stdout
    is_saved: bool = False
    changes: list[ValueChange] = field(default_factory=list)

    async def run(self, command: Sequence[str]) -> None:
        """Cancelling it keeps the old model."""
        environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
        process = await asyncio.create_subprocess_exec(
            *command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, env=environment
        )
        assert process.stdout
        assert process.stderr
        try:
            stdout, _ = await asyncio.gather(
                process.stdout.read(), self._read_log(process.stderr)
            )
            exit_code = await process.wait()
        finally:
            if process.returncode is None:
                process.terminate()
                await process.communicate()
        self.report = stdout.decode(errors="replace").strip()
        if exit_code not in (0, 1):  # with 1, the log has the error
            self.log.append(f"structor-train exited with status {exit_code}.")
        self.is_saved = exit_code == 0

    async def _read_log(self, stderr: asyncio.StreamReader) -> None:
        decoder, partial_line = codecs.getincrementaldecoder("utf-8")("replace"), ""
        while chunk := await stderr.read(4096):
            text = partial_line + decoder.decode(chunk)
            *lines, partial_line = re.split(r"[\r\n]", text)
            # A bar's latest state has no line ending yet.
            for bar in filter(None, map(_PROGRESS_BAR.match, [*lines, partial_line])):
                self.stage, self.progress = bar[1], int(bar[2] or 0) / 100
            self.log += (x for x in lines if x.strip() and not _PROGRESS_BAR.match(x))
            del self.log[:-_MAX_LOG_LINES]
