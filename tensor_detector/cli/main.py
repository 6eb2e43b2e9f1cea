"""The entry point. A command's module is imported only when it runs, so that help is instant."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tensor_detector.cli.parser import build_parser
from tensor_detector.errors import UserError
from tensor_detector.process import default_to_one_thread

FAILED = 2  # 1 is kept for a verdict: a regression, or inputs that were skipped


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    default_to_one_thread()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tensor_detector").setLevel(logging.INFO)
    module, function = options.run
    try:
        status = getattr(import_module(f"{__package__}.{module}"), function)(options)
        sys.stdout.flush()
    except UserError as error:
        print(error, file=sys.stderr)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    else:
        return status or 0
    return FAILED
