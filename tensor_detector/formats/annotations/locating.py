"""Finds listed images, whose paths were often written on another machine."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from tensor_detector.formats.annotations.entries import Entry
from tensor_detector.formats.images import IMAGE_SUFFIXES


def find_images(entries: Sequence[Entry]) -> list[Path | None]:
    """The image of each entry, or None."""
    found = list(map(_Finder().find, entries))
    claims: dict[Path | None, set[str]] = {}
    for entry, path in zip(entries, found, strict=True):
        claims.setdefault(path, set()).add(entry.listed[0])
    # day1/0.jpg and day2/0.jpg are not both the 0.jpg that was found by its name alone.
    return [
        path if path and (len(claims[path]) == 1 or _ends_with(path, entry.listed[0])) else None
        for entry, path in zip(entries, found, strict=True)
    ]


def _ends_with(path: Path, listed: str) -> bool:
    wanted = PureWindowsPath(listed)
    return any(
        PureWindowsPath(*whole.parts[-len(wanted.parts) :]) == wanted
        for whole in (path, path.with_suffix(""))
    )


class _Finder:
    """Looks in the usual places, with Windows' disregard for case. Lists each folder once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, entry: Entry) -> Path | None:
        folders = _image_folders(entry.file)
        for listed in entry.listed:
            # Label Studio lists URLs; PureWindowsPath splits at both kinds of slash.
            for spelling in dict.fromkeys((listed, unquote(listed))):
                if os.path.isfile(entry.file.parent / spelling):  # noqa: PTH113 - never raises
                    return entry.file.parent / spelling
                path = PureWindowsPath(spelling)
                parts = path.parts[bool(path.anchor) :]
                for start in range(len(parts)):
                    for folder in folders:
                        if found := self._follow(folder, parts[start:]):
                            return found
        return None

    def _follow(self, folder: Path, parts: Sequence[str]) -> Path | None:
        path = folder
        for part in parts[:-1]:
            path = next(self._matches(path, part), path / part)
        return next((found for found in self._matches(path, parts[-1]) if found.is_file()), None)

    def _matches(self, folder: Path, name: str) -> Iterator[Path]:
        if folder not in self._listings:
            self._listings[folder] = _listing(folder)
        names = self._listings[folder].get(_fold(name), [])
        return (folder / found for found in sorted(names, key=lambda found: found != name))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _listing(folder: Path) -> dict[str, list[str]]:
    """A folder's entries by folded name; images also by their stem."""
    listing: dict[str, list[str]] = {}
    try:
        entries = sorted(folder.iterdir())
    except (OSError, ValueError):
        return listing
    for entry in entries:
        listing.setdefault(_fold(entry.name), []).append(entry.name)
        if entry.suffix.lower() in IMAGE_SUFFIXES:
            listing.setdefault(_fold(entry.stem), []).append(entry.name)
    return listing


def _image_folders(file: Path) -> list[Path]:
    """Where the tools' layouts keep the images of an annotation file."""
    here = file.parent
    above = here.resolve().parent
    split = file.stem.rpartition("_")[2]  # annotations/instances_val2017.json: val2017/
    folders = [here, here / "images", here / "data", here / split, here / "images" / split]
    folders += [above / "images" / split, above / split, above / "images", above / "JPEGImages"]
    folders.append(above)
    if above.name.lower() in ("labels", "annotations"):  # labels/train/: images/train/
        folders.insert(1, above.parent / "images" / here.resolve().name)
    return folders
