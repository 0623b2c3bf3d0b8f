"""A replacement for `triton.autotune`. docs/guides/triton.md describes it."""

from ptxtune.triton.autotuner import autotune, install

__all__ = ["autotune", "install"]
