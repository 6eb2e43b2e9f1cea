import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real photos, videos and exports, which the project may not ship."""
    folder = os.environ.get("TENSOR_DETECTOR_DATA")
    if not folder:
        pytest.skip("TENSOR_DETECTOR_DATA does not name the folder of benchmark data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def taught_store(tmp_path_factory):
    """A store that knows "cup" from the simulated kitchen. Copy it before changing it."""
    from scenery import teach_cup

    return teach_cup(tmp_path_factory.mktemp("taught") / "store.sqlite")
