"""Keeps the list of the files that a folder's report wrote, so that they can be removed or copied later."""

from collections.abc import Sequence
from pathlib import Path

from mcq_robust.reports.writing import holds_gate_report, write_file

_FILE_LIST = ".derived"


def replace_file_list(folder: Path, names: Sequence[str]) -> None:
    """Store the names of a new report's files. Remove the last report's other files, which would pass for new ones."""
    for name in _existing_files(folder):
        if name not in names:
            (folder / name).unlink()
    write_file(folder / _FILE_LIST, "\n".join(names))


def copy_report(folder: Path, destination: Path) -> bool:
    """Copy the files of the folder's report, and return whether there were any.

    A gate's report is not copied. It was marked as undecided when this run began, so that no old pass can stand for it.
    """
    if holds_gate_report(folder):
        return False
    names = _existing_files(folder)
    for name in names:
        write_file(destination / name, (folder / name).read_bytes())
    return bool(names)


def _existing_files(folder: Path) -> list[str]:
    """Return the listed files that exist. A list may come from someone else, so it can name no file elsewhere."""
    file_list = folder / _FILE_LIST
    if not file_list.is_file():
        return []
    names = []
    for name in file_list.read_text(encoding="utf-8", errors="replace").splitlines():
        path = (folder / name).resolve()
        if path.is_relative_to(folder.resolve()) and path.is_file() and path.suffix != ".sqlite":
            names.append(path.relative_to(folder.resolve()).as_posix())
    return list(dict.fromkeys(names))
