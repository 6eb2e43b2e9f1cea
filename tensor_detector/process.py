"""Set-up for the processes that are ours alone: the nodes and the command line."""

import os


def default_to_one_thread() -> None:
    """Before NumPy and OpenCV load: each would start a thread a core, whatever `threads` says."""
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
