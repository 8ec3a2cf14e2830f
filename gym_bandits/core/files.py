"""Writing files so that none is ever left half written."""

import os
import tempfile
from pathlib import Path

PARTIAL = ".partial"  # the ending of a file that is still being written


def write_atomically(path: Path, content: bytes) -> None:
    """Write beside the file, then rename: a reader finds the old content or the new."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)


def check_writable(folder: Path) -> None:
    """Raise OSError unless files can be made in a folder, or in the nearest one that exists."""
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(f"cannot write to {folder}: {error.strerror}") from None
