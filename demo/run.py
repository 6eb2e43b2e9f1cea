"""The demo: real nodes, taught through their service, on a simulated head camera or an input."""

import argparse
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from demo.rig import NodeProcess, isolate, profile
from demo.story import tell
from demo.watching import watch
from tensor_detector import UserError

NAMESPACE = "demo"
DOWNLOAD_PATIENCE = 1800  # seconds: the first start fetches 100 MB of weights


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", nargs="?", help="a video, a bag or a webcam's number")
    parser.add_argument("--out", type=Path, default=Path("out/demo"), help="for video and bag")
    parser.add_argument("--attach", action="store_true", help=f"use nodes running in /{NAMESPACE}")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    if not options.attach:
        isolate()
    os.environ.update(profile("shared_memory"))
    with ExitStack() as stack:
        if not options.attach:
            # On an input, look for what the user has taught; the story starts from nothing.
            parameters = {} if options.input else {"store": _fresh_store(options.out)}
            print("Starting the nodes; the first time, they download their weights.", flush=True)
            names = "detector", "classifier"
            nodes = [stack.enter_context(NodeProcess(n, NAMESPACE, **parameters)) for n in names]
            for node in nodes:
                node.ready(DOWNLOAD_PATIENCE)
        if options.input:
            return watch(options.input, NAMESPACE, options.out)
        return tell(NAMESPACE, options.out, DOWNLOAD_PATIENCE)


def _fresh_store(out: Path) -> Path:
    folder = out / "store"
    shutil.rmtree(folder, ignore_errors=True)
    return folder.absolute() / "store.sqlite"


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (UserError, RuntimeError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
