import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

import ptxtune


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    yield
    if summaries := sys.modules.get("ptxtune.triton.summary"):
        summaries.summary.__init__()
    if sessions := sys.modules.get("ptxtune.triton.session"):
        sessions.session.close()
        sessions.session.can_lend = True


@pytest.fixture
def runs(tmp_path):
    """Gives the results that tuning has left so far, oldest first."""
    return lambda: [ptxtune.Results(run) for run in sorted(tmp_path.glob("cache/ptxtune/runs/*"), key=os.path.getmtime)]


class Programs:
    """Starts Python programs, and finds whatever they have started by a mark in its environment."""

    def __init__(self):
        self.mark = uuid.uuid4().hex

    def start(self, *arguments, **options):
        path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
        environment = {**os.environ, "PYTHONPATH": path, "TEST_MARK": self.mark}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, *arguments], env=environment, **pipes, **options)

    def alive(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark.encode() in (process / "environ").read_bytes():
                    found.append((process / "cmdline").read_bytes().decode())
            except OSError:
                continue
        return found

    @staticmethod
    def wait_until(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def programs():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it, and so would its children.
    return Programs()
