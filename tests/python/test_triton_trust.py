"""A winner is used only as far as it was checked."""

import argparse
import copy
import dataclasses
import enum
import json
import math
from fractions import Fraction
from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import kernels
import stand_in
from kernels import N, blocks, numbers, pairs, sizes, summed
from ptxtune.triton import autotune, autotuner
from ptxtune.triton.identity import described
from ptxtune.triton.summary import summary
from stand_in import DEVICE

on_the_fake = pytest.mark.skipif(stand_in.ON_GPU, reason="needs the fake driver")


def is_right(kernel, x):
    return torch.allclose(summed(kernel, x), x.sum(1), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("filler", [0.0, 1.0, math.nan])
def test_a_winner_of_a_warm_up_is_tuned_again_and_never_stored(runs, tmp_path, filler):
    kernel = autotune(pairs((64, 0), (128, 0), (512, 1)), ["n"], pins="pins.json")(kernels.row_sums)
    for _ in range(3):
        summed(kernel, torch.full((4, 2048), filler, device=DEVICE))
    assert len(runs()) == 1
    assert not list(tmp_path.glob("cache/ptxtune/triton/*/*.json")) and not Path("pins.json").exists()
    assert is_right(kernel, numbers(4, 2048))
    assert len(runs()) == 2
    assert len(json.loads(Path("pins.json").read_text())["pins"]) == 1


@triton.jit
def gather(y, x, index, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    """MODE 1 takes its block's first index for all."""
    first = tl.program_id(0) * BLOCK
    at = first + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at) + tl.load(x + tl.load(index + (first if MODE == 1 else at))))


def test_a_winner_is_checked_again_when_a_constant_input_comes_alive(runs):
    def call(index):
        x, y = numbers(1024), numbers(1024)
        autotune(pairs((1024, 1), (32, 0), (64, 0)), ["n"])(gather)[blocks](y, x, index, 1024)
        return torch.equal(y, x + x[index])

    zeros = torch.zeros(1024, dtype=torch.int64, device=DEVICE)
    assert call(zeros) and call(zeros)
    assert len(runs()) == 1
    assert call(torch.arange(1024, device=DEVICE))
    assert len(runs()) > 1


def test_another_kind_of_size_gets_a_winner_that_is_right_for_it(runs):
    def kernel():
        return autotune(pairs((16, 0), (32, 0), (1024, 2)), [])(kernels.row_sums)

    first = kernel()
    assert all(is_right(first, numbers(4, n)) for n in (4096, 4000, 4096, 4000))
    count = len(runs())
    assert all(is_right(kernel(), numbers(4, n)) for n in (4000, 4096))
    assert len(runs()) == count


def test_a_thousand_lengths_cost_a_few_dozen_checks_once(runs, monkeypatch):
    monkeypatch.setattr(stand_in.Launcher, "__call__", lambda *_: None)
    x, counts = numbers(1000), []
    for _ in range(2):
        kernel = autotune(sizes(64, 128, 256), [])(kernels.row_sums)
        for n in range(1, 1001):
            summed(kernel, x[None, :n])
        counts.append(len(runs()))
    assert 8 < counts[0] == counts[1] <= 36


@pytest.mark.parametrize("view, stride", [(lambda x: x[1:], 1), (lambda x: x[::2], 2)], ids=["alignment", "stride"])
def test_another_alignment_or_stride_is_checked(runs, view, stride):
    kernel, x, y = autotune(sizes(64, 128), ["n"])(kernels.scale), numbers(2 * N), numbers(2 * N)
    kernel[blocks](y, x, None, 2.0, N, 1)
    for _ in range(2):
        kernel[blocks](view(y), view(x), None, 2.0, N, stride)
        assert (len(runs()), summary.checks) == (2, 1)


def test_other_code_from_a_heuristic_is_checked(runs):
    below = triton.heuristics({"MODE": lambda named: 2 * (named["n"] > 5000)})(kernels.row_sums)
    kernel = autotune([triton.Config({"BLOCK": size}) for size in (2048, 16, 8)], [])(below)
    assert is_right(kernel, numbers(2, 4160)) and is_right(kernel, numbers(2, 5056))
    assert len(runs()) > 1


def test_a_stored_winner_does_not_outlive_its_hook():
    for clear in (lambda named: named["y"].zero_(), lambda named: None):
        split = triton.Config({"BLOCK": 128, "MODE": 0}, pre_hook=clear)
        x, y = numbers(8192), torch.full((1,), 50.0, device=DEVICE)
        autotune([*pairs((8192, 6)), split], ["n"])(kernels.total)[blocks](y, x, 8192)
        torch.testing.assert_close(y[0], x.sum(), rtol=1e-3, atol=1e-3)
    assert summary.refused.total() == 1


@triton.jit
def right_columns(first, BLOCK: tl.constexpr):
    return first + tl.arange(0, BLOCK)


@triton.jit
def short_columns(first, BLOCK: tl.constexpr):
    return first + tl.arange(0, BLOCK) % 64


def doubling(columns, factor):
    @triton.jit
    def double(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
        for first in range(0, n, BLOCK):
            at = columns(first, BLOCK)
            tl.store(y + at, factor * tl.load(x + at))

    x, y = numbers(2048), torch.zeros(2048, device=DEVICE)
    autotune(sizes(32, 64, 2048), ["n"], pins="pins.json")(double)[(1,)](y, x, 2048)
    return torch.equal(y, factor.value * x)


def test_a_pin_is_checked_again_after_a_callee_or_a_global_has_changed(runs):
    assert doubling(right_columns, tl.constexpr(2)) and doubling(right_columns, tl.constexpr(2))
    assert len(runs()) == 1
    assert doubling(right_columns, tl.constexpr(4))
    assert len(runs()) == 2
    assert doubling(short_columns, tl.constexpr(4))
    assert summary.refused.total() == 1


def test_the_types_in_a_tuple_are_part_of_the_key(runs):
    kernel = autotune(sizes(64, 128), ["n"])(kernels.add_pair)
    for dtype in (torch.float32, torch.float16):
        kernel[blocks](numbers(256), (numbers(256, dtype=dtype), numbers(256), 3), 256, False, EVEN=True)
    assert (len(runs()), summary.checks) == (2, 0)


@on_the_fake
def test_flagged_timings_are_neither_stored_nor_pinned(runs, monkeypatch):
    def call():
        assert is_right(autotune(sizes(64, 128), ["n"], pins="pins.json")(kernels.row_sums), numbers(2, 512))

    with monkeypatch.context() as patch:
        patch.setenv("FAKE_CUDA_OTHER_PROCESSES", "7")
        call()
    assert not Path("pins.json").exists()
    call()
    call()
    assert len(runs()) == 2


@on_the_fake
def test_in_deterministic_mode_the_first_of_the_tied_wins(monkeypatch, tmp_path):
    monkeypatch.setattr(torch, "are_deterministic_algorithms_enabled", lambda: True)
    monkeypatch.setenv("FAKE_CUDA_NOISE", "0.02")
    for seed in range(5):
        monkeypatch.setenv("FAKE_CUDA_SEED", str(seed))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / str(seed)))
        kernel = autotune(pairs((128, 7), (128, 8), (128, 9)), ["n"])(kernels.row_sums)
        summed(kernel, numbers(2, 4096))
        assert kernel.best_config.kwargs["MODE"] == 7


def test_torch_compile_is_shown_no_refused_configuration():
    def kernel():
        return autotune(pairs((64, 0), (128, 0), (512, 1)), ["n"])(kernels.row_sums)

    summed(kernel(), numbers(4, 2048))
    later = kernel()
    with torch._guards.tracing(torch._guards.TracingContext(None)):
        assert [config.kwargs["MODE"] for config in later.configs] == [0, 0]
    assert len(later.configs) == 3


@pytest.mark.skipif(not stand_in.ON_GPU, reason="needs a GPU")
def test_torch_compile_launches_no_refused_configuration():
    kernel, x = autotune(pairs((256, 0), (1024, 0), (1024, 1)), ["n"])(kernels.row_sums), numbers(8192, 4096)
    assert is_right(kernel, x)
    torch.testing.assert_close(torch.compile(lambda x: summed(kernel, x))(x), x.sum(1), rtol=1e-3, atol=1e-2)


def test_a_configuration_that_the_program_chose_is_obeyed(runs):
    kernel, x = autotune(sizes(64, 128), ["n"])(kernels.row_sums), numbers(2, 512)
    summed(kernel, x)
    (key,) = kernel.cache
    kernel.cache[key] = own = sizes(32)[0]
    assert is_right(kernel, x) and kernel.best_config is own
    kernel.cache.clear()
    assert is_right(kernel, x) and kernel.best_config in kernel.configs
    assert (len(runs()), type(kernel)) == (1, autotuner.CheckedAutotuner)


@triton.jit
def relu_plus(y, x, beta, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    """MODE 1 leaves zeros unwritten, and MODE 2 leaves `beta` out."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.maximum(tl.load(x + at), 0)
    if MODE == 0:
        value = tl.sqrt(value * value) + beta * tl.sin(value)
    tl.store(y + at, value, mask=value > 0 if MODE == 1 else None)


def relu_is_right(kernel, filler, beta=0.0):
    x, y = numbers(1024), torch.full((1024,), filler, device=DEVICE)
    kernel[blocks](y, x, beta, 1024)
    return torch.allclose(y, x.relu() + beta * x.relu().sin(), atol=1e-5)


def test_a_winner_that_needs_an_output_of_zeros_serves_no_other():
    kernel = autotune(pairs((128, 1), (128, 0), (64, 0)), ["n"])(relu_plus)
    assert relu_is_right(kernel, 0.0)
    assert summary.refused.total() == 0
    assert relu_is_right(kernel, 5.0)
    assert relu_is_right(autotune(kernel.configs, ["n"])(relu_plus), 5.0)


def test_an_output_that_is_zero_by_chance_costs_no_further_check(runs):
    kernel = autotune(sizes(64, 128), ["n"])(relu_plus)
    assert relu_is_right(kernel, 0.0) and relu_is_right(kernel, 5.0)
    assert len(runs()) == 1


def test_a_factor_of_zero_vouches_for_no_other(runs):
    kernel = autotune(pairs((128, 2), (128, 0), (64, 0)), ["n"])(relu_plus)
    assert relu_is_right(kernel, 5.0) and relu_is_right(kernel, 5.0, beta=0.1)
    count = len(runs())
    assert count > 1 and relu_is_right(kernel, 5.0, beta=0.7) and len(runs()) == count


@triton.jit
def ragged_sums(y, x, lengths, n, stride, BLOCK: tl.constexpr, MODE: tl.constexpr):
    """MODE 1 sums one tile only, and MODE 2 takes `n` for the stride."""
    row, total = tl.program_id(0), tl.zeros([BLOCK], tl.float32)
    length = tl.load(lengths + row)
    for first in range(0, 1 if MODE == 1 else length, BLOCK):
        at = first + tl.arange(0, BLOCK)
        total += tl.load(x + row * (n if MODE == 2 else stride) + at, mask=at < length, other=0)
    tl.store(y + row, tl.sum(total))


@pytest.mark.parametrize("mode, length, stride", [(1, 250, 256), (2, 16, 384)], ids=["length", "padding"])
def test_a_larger_constant_or_padded_rows_are_checked(runs, mode, length, stride):
    kernel = autotune(pairs((128, mode), (8, 0), (4, 0)), ["n"])(ragged_sums)
    for own_length, own_stride in ((16, 256), (15, 256), (length, stride)):
        assert len(runs()) <= 1
        x, y = numbers(4, own_stride)[:, :256], numbers(4)
        kernel[(4,)](y, x, torch.full((4,), own_length, device=DEVICE), 256, own_stride)
        torch.testing.assert_close(y, x[:, :own_length].sum(1), rtol=1e-3, atol=1e-3)
    assert summary.refused.total() == 1


def test_an_empty_first_call_decides_nothing(monkeypatch):
    kernel = autotune(pairs((128, 2), (128, 0), (64, 0)), [])(relu_plus)
    with monkeypatch.context() as patch:
        patch.setattr(stand_in.Launcher, "__call__", lambda *_: None)
        kernel[blocks](numbers(0), numbers(0), 0.5, 0)
    assert "grid is empty" in summary.left["relu_plus"]
    assert relu_is_right(kernel, 5.0, beta=0.5) and summary.refused.total() == 1


def test_a_lack_of_memory_brings_back_no_refused_configuration_and_passes(runs, monkeypatch):
    kernel = autotune(pairs((128, 2), (128, 0), (64, 0)), ["beta"])(relu_plus)
    assert relu_is_right(kernel, 5.0, beta=0.5)
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "mem_get_info", lambda _: (1 << 30, 80 << 30))
        assert relu_is_right(kernel, 5.0, beta=0.25) and len(runs()) == 1
    assert relu_is_right(kernel, 5.0, beta=0.25) and len(runs()) == 2


class Activation(enum.Enum):
    NONE, RELU = range(2)


@dataclasses.dataclass
class Flags:
    clears: bool


@pytest.mark.parametrize(
    "one, other",
    [
        (Activation.NONE, Activation.RELU),
        (Flags(True), Flags(False)),
        ({"clears": True}, {"clears": False}),
        (argparse.Namespace(clears=True), argparse.Namespace(clears=False)),
        (tl.constexpr(Fraction(1, 2)), tl.constexpr(Fraction(1, 3))),
    ],
)
def test_a_global_that_is_an_object_is_told_by_its_value(one, other):
    def hook_with(value):
        return described(eval("lambda named: SETTING", {"SETTING": value}))

    assert hook_with(one) == hook_with(copy.deepcopy(one)) != hook_with(other)


def test_a_heuristic_may_give_a_descriptor(monkeypatch):
    @triton.jit
    def copy_rows(y, x, rows, BLOCK: tl.constexpr, MODE: tl.constexpr):
        tl.store(y + tl.arange(0, BLOCK), rows.load([0]))

    if not stand_in.ON_GPU:
        monkeypatch.setattr(stand_in.Launcher, "__call__", lambda *_: None)
    below = triton.heuristics({"rows": lambda named: TensorDescriptor.from_tensor(named["x"], [named["BLOCK"]])})
    only_first = {"early_config_prune": lambda configs, *_, **__: configs[:1]}
    kernel = autotune(sizes(64, 128), [], prune_configs_by=only_first)(below(copy_rows))
    for _ in range(2):
        kernel[(1,)](numbers(64), numbers(64))
    assert kernel.best_config is kernel.configs[0] and not summary.left
