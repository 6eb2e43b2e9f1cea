"""Points the ROS wheels' CMake files, which name their builder's include folders, at ours."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

INCLUDE_FOLDERS = {
    r'/opt/python/[^;"]*/numpy/_?core/include': np.get_include(),
    r'/opt/python/[^;"]*/include/python3[.0-9]*': sysconfig.get_path("include"),
}

for file in Path(sys.prefix, "share").rglob("*.cmake"):
    text = file.read_text(encoding="utf-8")
    if "/opt/python/" in text:
        for pattern, folder in INCLUDE_FOLDERS.items():
            text = re.sub(pattern, folder, text)
        file.unlink()  # it may be a hard link into uv's cache
        file.write_text(text, encoding="utf-8")
