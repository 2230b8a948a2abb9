"""Times one command. A child's peak memory starts from its parent's, so the parent is this small program."""

import os
import subprocess
import sys
import time

command, output = sys.argv[1:]
with open(output, "wb") as stdout:
    start = time.perf_counter()
    shell = subprocess.Popen(["bash", "-c", command], stdin=subprocess.DEVNULL, stdout=stdout)
    _, status, usage = os.wait4(shell.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status != 0)
