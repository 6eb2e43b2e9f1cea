"""`serve`."""

import signal
import threading
from argparse import Namespace
from contextlib import suppress

from tensor_detector.cli.options import settings_from
from tensor_detector.web.settings import ServeSettings
from tensor_detector.web.standalone import serve


def run_serve(options: Namespace) -> None:
    # A signal is how a server ends, so it is no failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve(
            options.input, options.topic, settings_from(options, ServeSettings), threading.Event()
        )
