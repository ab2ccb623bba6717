"""Ways to read a mount, and to time them."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path


def seconds[*Args](work: Callable[[*Args], object], *args: *Args) -> float:
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def shell(command: str) -> Callable[[Path], object]:
    return lambda mount: subprocess.run(command, shell=True, check=True, cwd=mount, stdout=subprocess.DEVNULL)


scan = shell("dd if=data of=/dev/null bs=1M status=none")
list_all = shell("find . -size +0")
