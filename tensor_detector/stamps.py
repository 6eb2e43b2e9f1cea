"""Stamps are whole nanoseconds, on whatever clock the camera uses."""

SECOND = 10**9


# Drivers jitter backwards by milliseconds; a bag that loops or a clock that is set goes further.
_STEP_BACK = SECOND
_STEP_FORWARD = 10 * SECOND


def is_jump(previous: int, stamp: int) -> bool:
    """Whether the frames before this stamp have nothing to do with it."""
    return not -_STEP_BACK <= stamp - previous <= _STEP_FORWARD
