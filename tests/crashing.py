"""Kills a job with SIGKILL at seeded random moments, and runs it again until it has done its work.

kills = kill_and_rerun("gratum run -f job.gratum", seed=1, progress=lambda: os.listdir("done"))
"""

import os
import random
import signal
import subprocess
import time
from contextlib import suppress
from tempfile import TemporaryFile

PATIENCE = 120  # seconds for one run


def kill_and_rerun(script, seed, progress, kills=8, before=None, after_kill=None, is_done=None):
    """Kill up to `kills` runs of a bash script, let one more finish, and return how many were killed.

    `progress()` gives anything that changes as the job works. Most kills come just after such a change,
    where a commit is half done, however fast the machine is. The others come at any time.
    `before()` may bring new input for each run, and `after_kill()` asserts what must hold after any crash.
    A job that never ends, such as one that follows a log, is stopped once `is_done()`.
    """
    chance, killed, longest = random.Random(seed), 0, 0.5
    for _ in range(kills):
        if before:
            before()
        if chance.random() < 0.25:
            moment = _after(chance.uniform(0, longest))
        else:
            moment = _after(chance.choice([0, 0.002, 0.02, 0.1]) * chance.random(), progress, is_done)
        start = time.monotonic()
        if _run_until(script, moment):
            killed += 1
            if after_kill:
                after_kill()
        longest = max(longest, time.monotonic() - start)
    _run_until(script, is_done or (lambda: False))
    return killed


def _after(seconds, progress=None, is_done=None):
    """Whether that long has passed: from now, or from the next change in `progress`."""
    first, due = (progress(), None) if progress else (None, time.monotonic() + seconds)

    def has_come():
        nonlocal due
        if due is None and (progress() != first or (is_done and is_done())):
            due = time.monotonic() + seconds
        return due is not None and time.monotonic() >= due

    return has_come


def _run_until(script, moment):
    """Whether it was killed. A run that ends by itself must end ok."""
    with TemporaryFile() as log:
        job = subprocess.Popen(
            ["bash", "-c", script], stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        deadline = time.monotonic() + PATIENCE
        try:
            while job.poll() is None and not moment():
                assert time.monotonic() < deadline, "the job neither ended nor made progress"
                time.sleep(0.0005)
        finally:
            if job.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(job.pid, signal.SIGKILL)
            status = job.wait()
        log.seek(0)
        assert status in (0, -signal.SIGKILL), log.read().decode(errors="replace")
    return status != 0
