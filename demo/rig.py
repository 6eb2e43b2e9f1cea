"""Real nodes in their own processes. For the demo, tests and benchmarks."""

import fcntl
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Self

from ament_index_python import get_package_prefix, get_package_share_directory

PATIENCE = 120  # seconds: enough for a busy machine, so that only a real fault runs into it


@cache
def isolate() -> IO:
    """Keep ROS traffic on this machine, in a domain that no other rig holds."""
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    for domain in range(60, 100):
        with suppress(OSError):
            claim = Path(tempfile.gettempdir(), f"tensor_detector_domain_{domain}").open("a")  # noqa: SIM115
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.environ["ROS_DOMAIN_ID"] = str(domain)
            return claim  # the cache holds it, and the lock, until the process ends
    raise RuntimeError("No ROS domain is free.")


def profile(name: str) -> dict[str, str]:
    """The environment that gives a process one of the transport profiles in config/."""
    path = Path(get_package_share_directory("tensor_detector"), "config", f"fastdds_{name}.xml")
    return {"FASTRTPS_DEFAULT_PROFILES_FILE": str(path), "FASTDDS_DEFAULT_PROFILES_FILE": str(path)}


def wait_for[Result](condition: Callable[[], Result], seconds: float = PATIENCE) -> Result:
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still false after {seconds} s: {condition}")
        time.sleep(0.01)
    return result


class NodeProcess:
    """An installed executable of the package. `prefix` is a command to run it under."""

    def __init__(
        self,
        executable: str,
        namespace: str = "",
        remap: Mapping[str, str] | None = None,
        arguments: Sequence[str] = (),
        prefix: Sequence[str] = (),
        **parameters: object,
    ) -> None:
        program = Path(get_package_prefix("tensor_detector"), "lib/tensor_detector", executable)
        command = [*prefix, str(program), "--ros-args", "-r", f"__ns:=/{namespace}", *arguments]
        for name, topic in (remap or {}).items():
            command += ["-r", f"{name}:={topic}"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
        self._lines: deque[str] = deque(maxlen=2000)
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def log(self) -> str:
        return "".join(list(self._lines))

    def says(self, words: str, seconds: float = PATIENCE) -> Self:
        """Wait until the log holds these words."""
        with suppress(TimeoutError):
            wait_for(lambda: words in self.log or not self._reader.is_alive(), seconds)
        if words not in self.log:
            raise RuntimeError(f"The node did not say {words!r}:\n{self.log}")
        return self

    def ready(self, seconds: float = PATIENCE) -> Self:
        return self.says("Listening to", seconds)

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        """Returns the exit status."""
        self.process.send_signal(how)
        try:
            status = self.process.wait(PATIENCE / 4)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise
        self._reader.join(PATIENCE)  # until the training process, which shares the pipe, is gone
        return status

    def _read(self) -> None:
        with self.process.stdout as lines:
            for line in lines:
                self._lines.append(line)
