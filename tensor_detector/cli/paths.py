"""The files that a command reads and writes."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from tensor_detector.cli.options import settings_from
from tensor_detector.errors import ErrorCode, UserError
from tensor_detector.pipeline.settings import StoreSettings
from tensor_detector.store.database import Store

_NEVER_READ_FROM_A_FOLDER = (".json", ".jsonl", ".mp4", ".mov", ".mkv", ".avi")


def existing_store(options: Namespace) -> Store:
    return Store(settings_from(options, StoreSettings).store_path, create=False)


def check_outputs(
    options: Namespace, inputs: Iterable[str | Path], outputs: Iterable[Path | None]
) -> None:
    """Refuse outputs that would destroy an input, the store or each other."""
    taken = {Path(path).resolve() for path in inputs}
    taken.add(settings_from(options, StoreSettings).store_path.resolve())
    for output in filter(None, outputs):
        may_be_input = output.exists() and output.suffix not in _NEVER_READ_FROM_A_FOLDER
        if output.resolve() in taken or (may_be_input and output.resolve().parent in taken):
            raise UserError(ErrorCode.BAD_FILE, f"{output} is in use here; name another output.")
        taken.add(output.resolve())
