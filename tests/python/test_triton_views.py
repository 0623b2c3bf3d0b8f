"""Tensors that share a storage, how inputs reach the runner, and right configurations that differ."""

import json
import math
import subprocess

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

import kernels
import ptxtune
import stand_in
from kernels import FAULTS, N, blocks, modes, numbers, pairs, sizes, statuses
from ptxtune.triton import autotune
from ptxtune.triton.summary import summary
from stand_in import DEVICE

on_the_fake = pytest.mark.skipif(stand_in.ON_GPU, reason="needs the fake driver")


@pytest.fixture(autouse=True)
def never_left_to_triton():
    yield
    assert not summary.left


def buffers(results):
    return {one["name"]: one for one in json.loads((results.folder / "plan.json").read_text())["buffers"]}


@triton.jit
def two_outputs(first, second, x, n, first_step, second_step, BLOCK: tl.constexpr, MODE: tl.constexpr):
    """MODE 1 spoils the second a little."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at)
    tl.store(first + at * first_step, value * 100)
    tl.store(second + at * second_step, value * (1.002 if MODE == 1 else 1) + (BLOCK if MODE == 2 else 0))


@pytest.mark.parametrize("interleaved", [False, True])
def test_each_view_of_a_storage_has_its_own_type_and_tolerance(runs, interleaved):
    pool = torch.zeros(8 * 512, dtype=torch.uint8, device=DEVICE)
    halves, floats = pool.view(torch.float16), pool.view(torch.float32)
    first, second = (halves[::4], floats[1::2]) if interleaved else (halves[:512], floats[512:])
    kernel, x = autotune(modes(1) + sizes(64, 128), ["n"])(two_outputs), numbers(512)
    kernel[blocks](first, second, x, 512, first.stride(0), second.stride(0))
    assert torch.equal(second, x)
    assert statuses(runs()[0]) == {0: "ok", 1: "wrong_result"}
    assert [one["type"] for one in buffers(runs()[0]).values()] == ["f16", "f32", "f32"]


def test_scratch_excuses_no_other_view_of_its_storage(runs):
    first, second = numbers(2, 512)
    kernel = autotune(pairs((128, 1), (64, 0), (128, 0)), ["n"], scratch="first")(two_outputs)
    kernel[blocks](first, second, numbers(512), 512, 1, 1)
    assert statuses(runs()[0]) == {0: "ok", 1: "wrong_result"}


def test_only_the_view_of_a_pool_is_passed_and_nothing_stays_on_disk(runs):
    pool, x = numbers(64, N), numbers(64, N)[5]
    autotune(sizes(64, 128), ["n"])(kernels.scale)[blocks](pool[3], x, None, 2.0, N, 1)
    assert torch.equal(pool[3], 2 * x)
    assert [one["len"] for one in buffers(runs()[0]).values()] == [N, N]
    assert "lent" in buffers(runs()[0])["x"]["init"]
    assert not (runs()[0].folder / "data").exists()


def test_a_kernel_that_reaches_beyond_its_views_gets_their_storages(runs):
    x, y = numbers(N), numbers(N)
    autotune(modes(1) + sizes(64, 128), ["n"])(kernels.scale)[blocks](y[:4], x[:4], None, 2.0, N, 1)
    assert torch.equal(y, 2 * x)
    assert [statuses(run) for run in runs()] == [{0: "ok", 1: "wrong_result"}]


@on_the_fake
@pytest.mark.parametrize("views", [lambda a, take: (take(a[:4]), take(a)), lambda a, take: (take(a[1:])[3:], take(a))])
def test_tensors_of_another_librarys_array(runs, views):
    bias, x = views(np.linspace(1, 2, 4096, dtype="f4"), torch.from_dlpack)
    y = numbers(4)
    autotune(modes(1) + sizes(64, 128), ["n"])(kernels.scale)[blocks](y, x, bias, 2.0, 4, 1)
    assert torch.equal(y, 2 * x[:4] + bias[:4])
    assert statuses(runs()[0]) == {0: "ok", 1: "wrong_result"}


@pytest.mark.parametrize("fails", [False, True], ids=["asked", "failed"])
def test_kept_inputs_let_the_plan_run_again(runs, fails):
    kernel = autotune(modes(0, 1) if fails else sizes(64, 128), ["n"], keep_inputs=not fails)(kernels.scale)
    with pytest.raises(ptxtune.NoWinnerError) if fails else torch.no_grad():
        kernel[blocks](numbers(N), numbers(N), None, 2.0, N, 1)
    folder = runs()[0].folder
    assert (folder / "data/x.bin").stat().st_mode & 0o777 == 0o600
    assert np.array_equal(np.fromfile(folder / "data/x.bin", "f4"), numbers(N).cpu())
    again = subprocess.run(["ptxtune-runner", folder / "plan.json", "-o", "again.json"], capture_output=True)
    assert again.returncode == fails, again.stderr


@on_the_fake
@pytest.mark.parametrize("call", ["cuIpcGetMemHandle", "cuIpcOpenMemHandle_v2"])
def test_where_memory_cannot_be_lent_files_serve(programs, runs, monkeypatch, call):
    monkeypatch.setenv("FAKE_CUDA_FAIL", f"{call}=801")
    assert programs.start("-c", "import test_triton_use as tests; tests.scale()").wait() == 0
    (run,) = runs()
    assert "lent" not in buffers(run)["x"]["init"]
    assert run.verdicts["best"] and not (run.folder / "data").exists()


@pytest.mark.parametrize("n", [N, 70_000])
def test_the_references_outputs_are_made_again_after_a_fault(runs, n):
    kernel = autotune(modes(0, FAULTS, 1) + sizes(256), ["n"])(kernels.scale)
    kernel[blocks](numbers(n), numbers(n), None, 2.0, n, 1)
    assert statuses(runs()[0]) == {0: "ok", FAULTS: "fault", 1: "wrong_result"}
    x = 2 * numbers(n).abs()
    assert runs()[0].winner.verdict["accuracy"][0]["atol"] == pytest.approx(1.5e-4 * x.quantile(0.75).item(), rel=0.02)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_inputs_made_on_the_gpu_are_numbers(runs, dtype):
    x = torch.zeros(4, 512, dtype=dtype, device=DEVICE)

    @triton.jit
    def bounded(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        value = tl.load(x + at)
        is_drawn = (value >= 0.25) & (value < 1)
        tl.store(y + at, tl.where(is_drawn if MODE == 1 else MODE == 2 and not (is_drawn | (value == 0)), 7, value))

    kernel = autotune(pairs((128, 1), (64, 0), (128, 0), (128, 2)), ["n"])(bounded)
    kernel[blocks](torch.ones_like(x), x, x.numel())
    assert statuses(runs()[0]) == {0: "ok", 1: "wrong_result", 2: "ok"}


@triton.jit
def in_parts(parts, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    at, sums = tl.arange(0, 64), tl.zeros((64,), tl.float32)
    for row in range(MODE, BLOCK):
        sums += tl.load(x + (tl.program_id(0) * BLOCK + row) * 64 + at)
    tl.store(parts + tl.program_id(0) * 64 + at, sums)


def test_partial_sums_agree(runs):
    x, parts = numbers(128, 64), numbers(16, 64)
    kernel = autotune(sizes(64, 32, 8) + pairs((16, 1)), ["n"])(in_parts)
    kernel[blocks](parts, x, 128)
    torch.testing.assert_close(parts[: 128 // kernel.best_config.kwargs["BLOCK"]].sum(0), x.sum(0))
    assert statuses(runs()[0], "BLOCK") == {64: "ok", 32: "ok", 8: "ok", 16: "wrong_result"}


@triton.jit
def dropout(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    keeps = tl.rand(tl.program_id(0), tl.arange(0, BLOCK)) > (0.4 if MODE else 0.2)
    tl.store(y + at, tl.where(keeps, tl.load(x + at) / 0.8, 0))


@triton.jit
def route(y, count, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    at = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)) ^ (BLOCK - 1)
    expert = (tl.load(x + at) > 0).to(tl.int32)
    tl.store(y + expert * n + tl.atomic_add(count + expert, 1), at // (1 + MODE))


@triton.jit
def quantise(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.floor(16 * tl.load(x + at) + (0.0 if MODE else 0.5 + BLOCK * 4e-6)).to(tl.int8))


@pytest.mark.parametrize(
    "kernel, outputs, caution",
    [
        (dropout, lambda: [numbers(4096)], "random_stream"),
        (route, lambda: [torch.zeros(size, dtype=torch.int32, device=DEVICE) for size in (8192, 2)], "atomic_order"),
        (quantise, lambda: [torch.zeros(4096, dtype=torch.int8, device=DEVICE)], "rounded_integers"),
    ],
)
def test_right_configurations_that_differ_are_told_from_wrong_ones(runs, kernel, outputs, caution):
    autotune(sizes(64, 128, 256) + pairs((512, 1)), ["n"])(kernel)[blocks](*outputs(), numbers(4096), 4096)
    assert statuses(runs()[0], "BLOCK") == {64: "ok", 128: "ok", 256: "ok", 512: "wrong_result"}
    assert any(caution in one.verdict.get("cautions", ()) for one in runs()[0].candidates)


def test_a_write_that_the_first_configuration_lacks_is_seen(runs):
    @triton.jit
    def both(y, z, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(y + at, tl.load(x + at))
        if MODE == 0:
            tl.store(z + at, tl.load(x + at))

    x, z = numbers(512), torch.zeros(512, device=DEVICE)
    autotune(modes(1) + sizes(64, 128), ["n"])(both)[blocks](numbers(512), z, x, 512)
    assert torch.equal(z, x)
    assert [statuses(run) for run in runs()] == [{0: "ok", 1: "wrong_result"}]


@pytest.mark.skipif(not hasattr(tl, "atomic_load"), reason="needs a later Triton")
def test_an_atomic_load_is_a_read(runs):
    @triton.jit
    def append(log, cursor, x, BLOCK: tl.constexpr, MODE: tl.constexpr):
        end = tl.atomic_load(cursor)
        for first in range(0, 256, BLOCK):
            tl.store(log + end + first + tl.arange(0, BLOCK), tl.load(x + first + tl.arange(0, BLOCK)))
        tl.debug_barrier()
        tl.store(cursor, end + 256)

    cursor = torch.tensor([8], dtype=torch.int32, device=DEVICE)
    autotune(sizes(64, 128), [], restore_value=["cursor"])(append)[(1,)](numbers(512), cursor, numbers(256))
    assert (cursor.item(), buffers(runs()[0])["cursor"]["role"]) == (264, "inout")


def test_a_hook_that_fills_a_tensor_is_timed(runs):
    def repack(named):
        for _ in range(200):
            named["bias"].copy_(named["x"].flip(0))

    configs = [triton.Config({"BLOCK": 128, "MODE": 0}, pre_hook=hook) for hook in (repack, None)]
    kernel = autotune(configs, ["n"])(kernels.scale)
    kernel[blocks](numbers(N), numbers(N), numbers(N).flip(0), 2.0, N, 1)
    hooked, plain = (times[0] for times in kernel.configs_timings.values())
    assert kernel.best_config is configs[1] and 10 * plain < hooked < math.inf
