"""Pinning processes to cores, and watching their memory, through Linux's /proc."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_GONE = (FileNotFoundError, ProcessLookupError)


def cores(count: int) -> list[int]:
    """The last cores that we may use: the first tends to serve interrupts."""
    return sorted(os.sched_getaffinity(0))[-count:]


def _status(pid: int, field: str) -> int:
    with suppress(*_GONE):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith(f"{field}:"):
                return int(line.split()[1])
    return 0


def _all_pids() -> set[int]:
    return {int(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()}


def pin_family(parent: int, count: int) -> None:
    """Pins a process and its children, present and future."""
    for pid in [parent, *(pid for pid in _all_pids() if _status(pid, "PPid") == parent)]:
        with suppress(*_GONE):
            os.sched_setaffinity(pid, cores(count))


@dataclass
class PeakMemory:
    """Private resident memory in kB; 0 for a process that was never seen."""

    backend: int = 0
    worker: int = 0


class MemoryWatch:
    """Samples a backend, and every process that the postmaster starts meanwhile."""

    def __init__(self, postmaster: int, backend: int, peak: PeakMemory) -> None:
        self._postmaster, self._backend, self._peak = postmaster, backend, peak
        self._earlier = _all_pids()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while True:
            self._peak.backend = max(self._peak.backend, _status(self._backend, "RssAnon"))
            for pid in _all_pids() - self._earlier:
                if _status(pid, "PPid") == self._postmaster:
                    self._peak.worker = max(self._peak.worker, _status(pid, "RssAnon"))
            if self._done.wait(0.002):
                return
