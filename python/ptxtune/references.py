"""Lets the planner call a reference function, on the caller's inputs and on those that it makes for the audit."""

from __future__ import annotations

import json
import socket
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import TracebackType
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


class Reference:
    """`evaluate` gives the outputs by buffer, for the inputs that it gets in place of the caller's."""

    def __init__(self, evaluate: Callable[[Arrays], Arrays]) -> None:
        self._evaluate = evaluate
        self._first: Arrays | None = evaluate({})  # Here, so that the caller sees what it raises.
        self._ours, self._theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)

    def __enter__(self) -> Reference:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._ours.close()
        self._theirs.close()

    @property
    def descriptor(self) -> int:
        """The planner must inherit it."""
        return self._theirs.fileno()

    def table(self) -> dict[str, Any]:
        return {"command": [sys.executable, "-I", "-S", str(Path(__file__).with_name("ask.py")), str(self.descriptor)]}

    def fileno(self) -> int:
        """Readable when `answer` is due."""
        return self._ours.fileno()

    def answer(self) -> None:
        inputs, outputs = map(Path, json.loads(self._ours.recv(1 << 16)))
        expected, self._first = self._first, None
        failure = None
        try:
            if expected is None:
                with np.errstate(all="ignore"):
                    expected = self._evaluate({file.stem: np.load(file) for file in inputs.glob("*.npy")})
            for name, elements in expected.items():
                np.save(outputs / f"{name}.npy", elements.reshape(-1))
        except Exception as error:  # It need not take inputs that the caller never gave.
            failure = f"the reference function raised {type(error).__name__}: {error}"[:1000]
        self._ours.send(json.dumps(failure).encode())
