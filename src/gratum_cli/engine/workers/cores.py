"""How many workers this machine, or its container, has room for."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gratum_cli.errors import UsageError

WORKER_BYTES = 150 * 10**6
MEMORY_SHARE = 1 / 4  # that all the workers together may take
MAX_WORKERS = 16  # one process cannot take in the results of more
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def worker_count() -> int:
    """With 1, the source does all the work itself."""
    if chosen := os.environ.get("GRATUM_WORKERS"):
        if not (chosen.isdecimal() and int(chosen)):
            raise UsageError(f"GRATUM_WORKERS takes a number from 1 up, not {chosen!r}.")
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    by_memory = (int(limit * MEMORY_SHARE / WORKER_BYTES) for limit in _memory_limits())
    return max(1, min(MAX_WORKERS, cores, *_quotas(), *by_memory))


def _quotas() -> Iterator[int]:
    for folder in _cgroups("cpu"):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            with suppress(OSError, ValueError):
                quota, period = (int(word) for name in names for word in (folder / name).read_text().split())
                if quota > 0:
                    yield math.ceil(quota / period)


def _memory_limits() -> Iterator[int]:
    with suppress(AttributeError, ValueError, OSError):  # Windows does not tell
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for folder in _cgroups("memory"):
        for name in "memory.max", "memory.limit_in_bytes":
            with suppress(OSError, ValueError):
                yield int((folder / name).read_text())


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of those above it, in both of Linux's layouts."""
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, own = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                path = Path(own.lstrip("/"))
                yield from (CGROUPS / controllers / folder for folder in (path, *path.parents))
