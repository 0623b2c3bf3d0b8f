"""What the autotuner checks and measures."""

import json
import math
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import triton
from triton.tools.tensor_descriptor import TensorDescriptor

import kernels
import ptxtune
import ptxtune.triton
import stand_in
from kernels import FAULTS, HANGS, LAZY, REFUSED, WRONG, N, blocks, modes, numbers, sizes, statuses
from ptxtune.triton import autotune
from ptxtune.triton.session import session
from ptxtune.triton.summary import summary


@pytest.fixture(autouse=True)
def never_left_to_triton(caplog):
    yield
    assert not [record.message for record in caplog.get_records("call") if "left to Triton" in record.message]


def plan_of(results):
    return json.loads((results.folder / "plan.json").read_text())


def roles(results):
    return {buffer["name"]: buffer["role"] for buffer in plan_of(results)["buffers"]}


def scaled(y, x, bias, a, n, stride):
    return a * x


def test_planted_configurations_cost_only_themselves(runs, caplog):
    kernel = autotune(modes(FAULTS, REFUSED, HANGS, 0, WRONG), ["n"], timeout=0.5, reference=scaled)(kernels.scale)
    x, y = numbers(N), numbers(N)
    kernel[blocks](y, x, None, 2.0, N, 1)
    assert torch.equal(y, 2 * x)
    assert kernel.best_config.kwargs["MODE"] == 0
    expected = {0: "ok", WRONG: "wrong_result", FAULTS: "fault", HANGS: "timeout", REFUSED: "compile_error"}
    assert statuses(runs()[0]) == expected
    assert [math.isinf(times[0]) for times in kernel.configs_timings.values()] == [True, True, True, False, True]
    assert "some configurations are refused" in caplog.text


@pytest.mark.skipif("PTXTUNE_TEST_GPU" in os.environ, reason="needs the fake driver")
def test_a_winner_is_not_stored_when_the_machine_failed_a_rival(runs, monkeypatch, tmp_path, caplog):
    def call():
        autotune(sizes(128, 256), ["n"])(kernels.scale)[blocks](numbers(N), numbers(N), None, 2.0, N, 1)

    monkeypatch.setenv("FAKE_CUDA_FAIL", "scale@3=214")
    monkeypatch.setenv("FAKE_CUDA_ONCE", str(tmp_path / "once"))
    call()
    assert "the winner is not stored" in caplog.text
    call()
    call()
    assert len(runs()) == 2


def test_an_output_that_holds_the_answer_does_not_hide_a_lazy_configuration(runs):
    x = numbers(N)
    autotune(modes(0, LAZY), ["n"])(kernels.scale)[blocks](2 * x, x, None, 2.0, N, 1)
    assert statuses(runs()[0]) == {0: "ok", LAZY: "wrong_result"}
    assert roles(runs()[0]) == {"y": "out", "x": "in"}


def test_a_wrong_first_configuration_is_outvoted(runs):
    kernel = autotune(modes(WRONG) + sizes(64, 128, 256), ["n"])(kernels.scale)
    x, y = numbers(N), numbers(N)
    kernel[blocks](y, x, None, 2.0, N, 1)
    assert torch.equal(y, 2 * x)
    assert [statuses(run) for run in runs()] == [{0: "ok", WRONG: "wrong_result"}]


def test_an_even_split_is_not_guessed_at():
    with pytest.raises(ptxtune.NoWinnerError, match=r"(?s)MODE=0.*MODE=1.*pass `reference=`"):
        autotune(modes(WRONG, 0), ["n"])(kernels.scale)[blocks](numbers(N), numbers(N), None, 2.0, N, 1)


@pytest.mark.parametrize("reference", [None, scaled])
def test_a_warm_up_on_zeros_does_not_pass_a_wrong_configuration(runs, reference):
    kernel = autotune(modes(WRONG) + sizes(64, 128), ["n"], reference=reference)(kernels.scale)
    kernel[blocks](numbers(N), 0 * numbers(N).abs(), None, 2.0, N, 1)
    assert statuses(runs()[0]) == {0: "ok", WRONG: "wrong_result"}


def test_a_reference_gets_other_inputs_in_their_own_type(runs):
    x = numbers(N, dtype=torch.bfloat16)
    autotune(sizes(64, 128), ["n"], reference=scaled)(kernels.scale)[blocks](torch.empty_like(x), x, None, 2.0, N, 1)
    assert "sloped" in runs()[0].winner.verdict["audit"]["inputs"]


def write_in_place(y, x, bias, a, n, stride):
    torch.add(a * x, bias, out=y)


@pytest.mark.parametrize(
    "reference",
    [lambda y, x, bias, a, n, stride: a * x + bias, write_in_place],
    ids=["returns", "writes"],
)
def test_a_reference_function_overrules_the_first(runs, reference):
    x, y, bias = numbers(N), numbers(N), numbers(N + 1)[1:]
    autotune(modes(WRONG, 0), ["n"], reference=reference)(kernels.scale)[blocks](y, x, bias, a=2.0, n=N, stride=1)
    assert statuses(runs()[0]) == {0: "ok", WRONG: "wrong_result"}


def test_with_no_right_configuration_nothing_is_launched():
    x, y = numbers(N), numbers(N)
    for configs, reference in ((modes(WRONG, LAZY), lambda y, x, *_: 2 * x), (modes(FAULTS, HANGS), None)):
        with pytest.raises(ptxtune.NoWinnerError):
            autotune(configs, ["n"], reference=reference, timeout=0.5)(kernels.scale)[blocks](y, x, None, 2.0, N, 1)
        assert torch.equal(y, numbers(N))


def test_a_failing_reference_is_the_callers_error():
    with pytest.raises(ptxtune.InputError, match="the reference of scale failed: division by zero"):
        autotune(modes(0, 1), ["n"], reference=lambda *_: 1 / 0)(kernels.scale)[blocks](*numbers(2, N), None, 2.0, N, 1)


def test_the_launched_cubin_is_the_measured_one(runs):
    kernel = autotune(sizes(64, 256), ["n"])(kernels.scale)
    for x, count in ((numbers(1024), 1024), (numbers(N + 1)[1:], N)):
        launched = kernel[blocks](torch.empty_like(x), x, None, 2.0, count, 1)
        results = runs()[-1]
        (winner,) = (one for one in plan_of(results)["candidates"] if one["id"] == results.winner.id)
        assert (results.folder / winner["cubin"]).read_bytes() == launched.asm["cubin"]
        assert [argument["kind"] for argument in winner["args"]] == ["buffer", "buffer", "f32", "i32", "u64", "u64"]
        assert results.winner.verdict["code"] == ("cubin" if stand_in.ON_GPU else "ptx")
    assert len(runs()) == 2


@pytest.mark.skipif(stand_in.ON_GPU, reason="pytest has a context too, which does share the GPU")
def test_the_callers_own_context_does_not_make_the_gpu_shared(programs, runs, monkeypatch):
    monkeypatch.setenv("FAKE_CUDA_MACHINE", programs.mark)
    code = "import test_triton_use as tests; tests.scale(n=500); tests.scale(n=600)"
    assert programs.start("-c", code).wait() == 0
    assert [run.winner.verdict.get("flags", []) for run in runs()] == [[], []]


def test_a_backward_pass_tunes_from_another_thread(runs):
    x, y = numbers(N), numbers(N)
    with ThreadPoolExecutor() as pool, torch.inference_mode():
        launch = autotune(modes(0, WRONG) + sizes(256), ["n"], reset_to_zero=["y"])(kernels.scale)[blocks]
        pool.submit(launch, y, torch.nn.Parameter(x), None, 2.0, N, 1).result()
    assert torch.equal(y, 2 * x)
    assert statuses(runs()[0]) == {0: "ok", WRONG: "wrong_result"}


def test_in_place_a_kernel_runs_once_on_the_callers_tensor(runs):
    x = numbers(N)
    autotune(modes(0, WRONG) + sizes(256), ["n"], restore_value=["x"])(kernels.scale)[blocks](x, x, None, 2.0, N, 1)
    assert torch.equal(x, 2 * numbers(N))
    assert roles(runs()[0]) == {"y": "inout"}
    assert statuses(runs()[0]) == {0: "ok", WRONG: "wrong_result"}


def test_strided_views_of_one_storage(runs):
    both, expected = numbers(N, 3), numbers(N, 3)
    expected[:, 2] = 2 * expected[:, 1]
    kernel = autotune(modes(LAZY, 0), ["n"], reference=lambda y, x, *_: 2 * x)(kernels.scale)
    kernel[blocks](both[:, 2], both[:, 1], None, 2.0, N, 3)
    assert torch.equal(both, expected)
    assert statuses(runs()[0]) == {0: "ok", LAZY: "wrong_result"}


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16, torch.int32])
def test_what_lies_between_an_outputs_elements_is_no_mismatch(runs, dtype):
    x, y = (numbers(N, 2) * 9).to(dtype), torch.ones(N, 2, dtype=dtype, device=stand_in.DEVICE)
    autotune(modes(0, LAZY), ["n"], reference=lambda y, x, *_: 2 * x)(kernels.scale)[blocks](
        y[:, 0], x[:, 0], None, 2, N, 2
    )
    assert statuses(runs()[0]) == {0: "ok", LAZY: "wrong_result"}


def test_atomics_with_reset_to_zero(runs):
    x, y = numbers(N), numbers(1)
    autotune(sizes(64, 256) + modes(WRONG), ["n"], reset_to_zero=["y"])(kernels.total)[blocks](y, x, N)
    torch.testing.assert_close(y[0], x.sum(), rtol=1e-4, atol=1e-4)
    assert statuses(runs()[0], "BLOCK") == {64: "ok", 256: "ok", 128: "wrong_result"}


def test_a_configurations_own_hook_is_part_of_its_run(runs):
    split = triton.Config({"BLOCK": 128, "MODE": 0}, pre_hook=lambda named: named["y"].zero_())
    forgetful = triton.Config({"BLOCK": 256, "MODE": 0})
    x, y = numbers(N), numbers(1)
    autotune([triton.Config({"BLOCK": 1024, "MODE": 6}), split, forgetful], ["n"])(kernels.total)[blocks](y, x, N)
    torch.testing.assert_close(y[0], x.sum(), rtol=1e-4, atol=1e-4)
    assert statuses(runs()[0], "BLOCK") == {1024: "ok", 128: "ok", 256: "wrong_result"}
    assert {one["dims"]["BLOCK"] for one in plan_of(runs()[0])["candidates"] if one.get("fills")} == {128}


def test_the_autotuners_hooks_work_on_copies(runs):
    events = []

    def before(named, reset_only=False):
        events.append("reset" if reset_only else "before")
        if not reset_only:
            named["x"][:10] = 5

    def reference(y, x, *_):
        assert x[0] == 5
        return 2 * x

    hooks = {"pre_hook": before, "post_hook": lambda named, exception: events.append("after")}
    x, y = numbers(N), numbers(N)
    autotune(sizes(64, 128), ["n"], reference=reference, **hooks)(kernels.scale)[blocks](y, x, None, 2.0, N, 1)
    assert torch.equal(y, 2 * numbers(N))
    assert events == ["before", "after"] * 3 + ["reset"]
    assert statuses(runs()[0], "BLOCK") == {64: "ok", 128: "ok"}


def test_heuristics_tuples_booleans_and_pruning(runs):
    below = triton.heuristics({"EVEN": lambda named: named["n"] % named["BLOCK"] == 0})(kernels.add_pair)
    prune = {"early_config_prune": lambda configs, named, **_: [one for one in configs if one.kwargs["BLOCK"] > 32]}
    configs = [*sizes(32, 64, 256), triton.Config({"BLOCK": 128, "MODE": 0}, num_warps=2, maxnreg=64)]
    tuned = autotune(
        configs, ["n"], prune_configs_by=prune, reference=lambda y, pair, n, negate: -pair[0] - 3 * pair[1]
    )
    kernel = triton.heuristics({"negate": lambda named: named["n"] > 0})(tuned(below))
    a, b, y = numbers(320), numbers(2, 320)[1], numbers(320)
    kernel[blocks](y, (a, b, 3), 320)
    torch.testing.assert_close(y, -a - 3 * b)
    assert statuses(runs()[0], "BLOCK") == {64: "ok", 128: "ok", 256: "ok"}


def test_a_workspace_may_differ_once_it_is_named(runs):
    def call(scratch):
        work = torch.zeros(64, dtype=torch.int32, device=stand_in.DEVICE)
        kernel = autotune(sizes(64, 128), ["n"], scratch=scratch)(kernels.with_workspace)
        kernel[blocks](numbers(N), work, numbers(N), N)

    with pytest.raises(ptxtune.NoWinnerError, match="name it in `scratch`"):
        call(())
    call("work")
    assert statuses(runs()[1], "BLOCK") == {64: "ok", 128: "ok"}


def test_the_tolerance_follows_the_coarsest_rounding_on_the_way(runs):
    autotune(modes(0, 1, 200), ["n"])(kernels.rounds_midway)[blocks](numbers(N), numbers(N), N)
    assert statuses(runs()[0]) == {0: "ok", 1: "ok", 200: "wrong_result"}


@pytest.mark.parametrize("fails", [lambda: os.kill(os.getpid(), signal.SIGSEGV), lambda: time.sleep(600)])
def test_a_compiler_that_crashes_or_hangs_costs_one_configuration(runs, monkeypatch, fails):
    usual = triton.compiler.ASTSource.make_ir

    def make_ir(source, *arguments):
        return fails() if 2048 in source.constants.values() else usual(source, *arguments)

    monkeypatch.setattr(triton.compiler.ASTSource, "make_ir", make_ir)
    monkeypatch.setattr(triton.knobs.compilation, "always_compile", True)
    monkeypatch.setenv("PTXTUNE_COMPILE_TIMEOUT", "8")
    x, y = numbers(N), numbers(N)
    autotune(sizes(2048, 128, 256), ["n"])(kernels.scale)[blocks](y, x, None, 2.0, N, 1)
    assert torch.equal(y, 2 * x)
    assert statuses(runs()[0], "BLOCK") == {2048: "compile_error", 128: "ok", 256: "ok"}
    session.close()
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


def tune_where_it_can_run(kernel, grid, *arguments):
    """The fake driver has no copy unit, so there the kernel is only planned."""
    if stand_in.ON_GPU:
        kernel[grid](*arguments)
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stand_in.Launcher, "__call__", lambda *_: None)
        patch.setattr(summary, "leave", lambda *_: None)
        kernel[grid](*arguments)


def test_descriptors_get_the_block_shape_that_each_hook_sets(runs):
    def set_shapes(named):
        for name, axes in (("x", "MK"), ("w", "KN"), ("y", "MN")):
            named[name].block_shape = [named[f"B{axis}"] for axis in axes]

    configs = [triton.Config({"BM": 64, "BN": bn, "BK": 32}, pre_hook=set_shapes) for bn in (64, 128)]
    x, w, y = (numbers(*shape, dtype=torch.float16) for shape in ((128, 96), (97, 256), (128, 256)))
    descriptors = [TensorDescriptor.from_tensor(tensor, [1, 16]) for tensor in (y, x, w[1:])]
    kernel = autotune(configs, ["m"], reference=lambda y, x, w, *_: x.base.float() @ w.base.float())
    tune_where_it_can_run(
        kernel(kernels.product_by_descriptors), lambda c: (2, 256 // c["BN"]), *descriptors, 128, 256, 96
    )
    narrow, wide = plan_of(runs()[0])["candidates"]
    assert roles(runs()[0]) == {"y": "out", "x": "in", "w": "in"}
    assert (narrow["grid"], wide["grid"]) == ([2, 4, 1], [2, 2, 1])
    common = {"kind": "tensor_map", "type": "f16", "l2_promotion": 128}
    assert wide["args"][5] == {
        **common,
        "buffer": "x",
        "shape": [96, 128],
        "strides": [96],
        "box": [32, 64],
        "swizzle": 64,
    }
    assert wide["args"][10] == {
        **common,
        **{"buffer": "w", "shape": [256, 96], "strides": [256], "box": [64, 32], "swizzle": 128},
    }
    assert [int(argument["value"]) for argument in wide["args"][11:15]] == [96, 256, 256, 1]
    if stand_in.ON_GPU:
        assert statuses(runs()[0], "BN") == {64: "ok", 128: "ok"}
        torch.testing.assert_close(y, x @ w[1:], rtol=1e-2, atol=0.05)


def test_descriptors_made_by_the_kernel_get_scratch_memory(runs):
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.uint8, device=stand_in.DEVICE))
    x, y = numbers(256, 32), numbers(288, 32)[:256]
    tune_where_it_can_run(autotune(sizes(16, 64), ["n"])(kernels.copy_by_own_descriptors), blocks, y, x, 256)
    assert roles(runs()[0]) == {"y": "out", "x": "in"}
    assert [one["buffers"][0]["len"] for one in plan_of(runs()[0])["candidates"]] == [16 * 256, 4 * 256]
    if stand_in.ON_GPU:
        assert statuses(runs()[0], "BLOCK") == {16: "ok", 64: "ok"}
        assert torch.equal(y, x)


@pytest.mark.skipif(stand_in.ON_GPU, reason="compiles for another GPU")
def test_without_a_copy_unit_a_descriptor_is_an_address_and_its_sizes(runs, monkeypatch):
    @triton.jit
    def double(y, x, n, BLOCK: triton.language.constexpr, MODE: triton.language.constexpr):
        at = [triton.language.program_id(0) * 16, 0]
        y.store(at, x.load(at) * (2 + MODE))

    monkeypatch.setattr(triton.runtime.driver.active, "capability", 80)
    descriptors = [TensorDescriptor.from_tensor(numbers(40, size)[:, :16], [16, 16]) for size in (16, 32)]
    kernel = autotune(modes(1, 0), ["n"], reference=lambda y, x, n: 2 * x.base)(double)
    tune_where_it_can_run(kernel, (3,), *descriptors, 40)
    assert statuses(runs()[0]) == {0: "ok", 1: "wrong_result"}
