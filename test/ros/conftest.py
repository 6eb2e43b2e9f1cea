import importlib.util

from rigging import rig, taught_rig  # noqa: F401

if importlib.util.find_spec("rclpy") is None:
    collect_ignore_glob = ["test_*.py"]
