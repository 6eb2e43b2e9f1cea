import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def pip_copy(root, tmp_path_factory):
    """The folder into which pip installed a wheel, built from a git URL of the working tree."""
    folder = tmp_path_factory.mktemp("pip")
    clone, target = folder / "clone", folder / "installed here"
    shutil.copytree(
        root,
        clone,
        ignore=shutil.ignore_patterns(".*", "build", "install", "log", "out", "*.egg-info"),
    )
    shutil.copy(root / ".gitignore", clone)
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        subprocess.run([*git, *arguments], check=True)
    pip, offline = (
        [sys.executable, "-m", "pip"],
        ["--no-deps", "--no-index", "--no-build-isolation"],
    )
    subprocess.run([*pip, "wheel", *offline, f"git+{clone.as_uri()}"], cwd=folder, check=True)
    (wheel,) = folder.glob("*.whl")
    subprocess.run([*pip, "install", *offline, "--target", target, wheel], check=True)
    return target


@pytest.fixture
def outside(tmp_path):
    """Runs Python away from the checkout, with only `path` to import from; gives its output."""

    def run(path, *arguments):
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, path))},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout

    return run
