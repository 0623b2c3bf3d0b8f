"""Folders for the runs that nobody named. The oldest go, because a plan holds its inputs."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import shutil
import stat
import tempfile
import time
from pathlib import Path

from ptxtune.errors import MachineError

_MOST_RUNS = 200
_MOST_DATA_BYTES = 4 << 30
_SPARED_S = 60  # Another process may be about to start a run, or to read it.
_RUN_NAME = re.compile(r"\w*-[a-z0-9_]{8}")
_PART_NAME = re.compile(r"ptx|data|code|search\.journal|\.?(plan|verdicts)\.json(\.journal|\.earlier|\.\d+\.tmp)?")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "ptxtune"


def file_name(kernel: str) -> str:
    return re.sub(r"\W+", "_", kernel)[:60]


def _remove_unless_in_use(run: Path) -> None:
    descriptor = os.open(run, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # As the planner locks it.
        shutil.rmtree(run)
    finally:
        os.close(descriptor)


def _is_run(folder: Path) -> bool:
    """Named and made as `new_folder` does, and with nothing of the user's in it."""
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_mode & 0o077 or not _RUN_NAME.fullmatch(folder.name):
        return False
    return os.access(folder, os.R_OK | os.W_OK) and all(_PART_NAME.fullmatch(part.name) for part in folder.iterdir())


def _trim(root: Path) -> None:
    data_bytes = 0
    dated = sorted(((run.stat().st_mtime, run) for run in root.iterdir() if _is_run(run)), reverse=True)
    for number, (changed, run) in enumerate(dated):
        data_bytes += sum(file.stat().st_size for file in run.glob("data/*"))
        if (number >= _MOST_RUNS or data_bytes > _MOST_DATA_BYTES) and time.time() - changed > _SPARED_S:
            with contextlib.suppress(BlockingIOError):
                _remove_unless_in_use(run)


def new_folder(kernel: str, trims: bool = True) -> Path:
    root = cache_folder() / "runs"
    try:
        root.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):  # Another process is trimming too.
            if trims:
                _trim(root)
        return Path(tempfile.mkdtemp(prefix=f"{file_name(kernel)}-", dir=root))
    except OSError as error:
        raise MachineError(
            f"cannot keep a run in {root}: {error.strerror}; set XDG_CACHE_HOME to a folder that you can write to"
        ) from error
