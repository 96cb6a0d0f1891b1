"""Files that appear only once they are whole, and never in place of somebody else's."""

import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from collscope.errors import InputError

_MOST_LINKS = 40


def require_replaceable(path: Path, is_own: Callable[[Path], bool]) -> None:
    """Raises InputError if writing to `path` would destroy a file that `is_own` does not accept.

    Symbolic links are followed. An empty file, a pipe and a terminal have nothing to lose.
    """
    target = _follow_links(path)
    if _is_stream(target) or not target.exists():
        return
    if not (target.is_file() and (target.stat().st_size == 0 or is_own(target))):
        raise InputError(
            f"{path} exists, and is never overwritten unless collscope can tell that this command "
            "wrote it; remove it, or choose another --out"
        )


def write_file(path: Path, content: bytes) -> None:
    """Writes where the links at `path` lead, and replaces a file only once the new one is whole."""
    target = _follow_links(path)
    try:
        if _is_stream(target):
            # Opening a descriptor again would lose its position in a file.
            place: int | Path = os.dup(int(target.name)) if _is_open_descriptor(target) else target
            with open(place, "wb") as stream:
                stream.write(content)
        else:
            _replace(target, content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".collscope-{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_open_descriptor(path: Path) -> bool:
    """The paths /dev/stdout and /dev/fd/3 lead here."""
    return path.is_symlink() and path.parent.resolve() == Path("/proc/self/fd").resolve()


def _is_stream(path: Path) -> bool:
    return _is_open_descriptor(path) or path.is_fifo() or path.is_char_device()


def _follow_links(path: Path) -> Path:
    for _ in range(_MOST_LINKS):
        if not path.is_symlink() or _is_open_descriptor(path):
            return path
        path = path.parent / path.readlink()
    raise InputError(f"the symbolic links at {path} form a loop; choose another --out")
