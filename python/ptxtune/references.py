"""Lets the planner call a reference function, on the caller's inputs and on those that it makes for the audit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptxtune.server import Reply

Arrays = Mapping[str, NDArray[Any]]
CALLER = {"command": "caller"}
"""As a spec's `reference`."""


class Reference:
    """`evaluate` gives the outputs by buffer, for the inputs that it gets in place of the caller's."""

    def __init__(self, evaluate: Callable[[Arrays], Arrays]) -> None:
        self._evaluate = evaluate
        self._first: Arrays | None = evaluate({})  # Here, so that the caller sees what it raises.

    def answer(self, folders: Mapping[str, Any], reply: Reply) -> None:
        expected, self._first = self._first, None
        try:
            if expected is None:
                inputs = {file.stem: np.load(file) for file in Path(folders["inputs"]).glob("*.npy")}
                with np.errstate(all="ignore"):
                    expected = self._evaluate(inputs)
            for name, elements in expected.items():
                np.save(Path(folders["outputs"], f"{name}.npy"), elements.reshape(-1))
        except Exception as error:  # It need not take inputs that the caller never gave.
            reply({"error": f"the reference function raised {type(error).__name__}: {error}"[:1000]})
        else:
            reply({})
