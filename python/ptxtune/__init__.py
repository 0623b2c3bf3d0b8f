"""Tunes CUDA kernels from Python. `ptxtune.triton` does the same for Triton's.

This package only describes the work and reads the verdicts. The programs `ptxtune` and `ptxtune-runner` search, check
and time, in processes of their own.
"""

from ptxtune.cuda import tune
from ptxtune.errors import Error, InputError, MachineError, NoWinnerError
from ptxtune.results import Candidate, Results

__all__ = ["Candidate", "Error", "InputError", "MachineError", "NoWinnerError", "Results", "tune"]
