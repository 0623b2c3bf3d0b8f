"""What serves a whole process: the one tuner, the look ahead, the settings and the summary."""

import gc
import json
import mmap
import os
import socket
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl

import kernels
import ptxtune
import stand_in
from kernels import FAULTS, N, blocks, modes, numbers, pairs, sizes, statuses, summed
from ptxtune.triton import autotune, autotuner, compiler, pool
from ptxtune.triton.session import session
from ptxtune.triton.settings import Settings
from ptxtune.triton.summary import summary
from stand_in import DEVICE

on_the_fake = pytest.mark.skipif(stand_in.ON_GPU, reason="needs the fake driver")


def doubled(kernel, n=N):
    x, y = numbers(n), numbers(n)
    kernel[blocks](y, x, None, 2.0, n, 1)
    return torch.equal(y, 2 * x)


def contexts(log):
    return [int(line.split()[0]) for line in log.read_text().splitlines() if " context " in line]


@on_the_fake
def test_one_tuner_serves_all_keys_and_leaves_the_gpu_when_idle(programs, monkeypatch, tmp_path):
    monkeypatch.setenv("FAKE_CUDA_LOG", str(log := tmp_path / "log"))
    monkeypatch.setattr("ptxtune.triton.session._IDLE_S", 60)
    kernel = autotune(sizes(64, 128), ["n"])(kernels.scale)
    assert doubled(kernel, 512) and doubled(kernel, 1024)
    monkeypatch.setattr("ptxtune.triton.session._IDLE_S", 0.1)
    assert doubled(kernel, 2048)
    workers = set(contexts(log)) - {os.getpid()}
    assert len(workers) == 2
    programs.wait_until(lambda: not any(Path(f"/proc/{worker}").exists() for worker in workers))
    assert doubled(kernel, 4096)


def test_where_memory_is_short_the_tuner_leaves_before_the_call_returns(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (8 << 30, 80 << 30))
    assert doubled(autotune(sizes(64, 128), ["n"])(kernels.scale))
    assert session._server is None and summary.tuned


@on_the_fake
def test_the_tuner_leaves_when_the_program_takes_much_memory(programs, monkeypatch):
    monkeypatch.setattr("ptxtune.triton.session._IDLE_S", 600)
    assert doubled(autotune(sizes(64, 128), ["n"])(kernels.scale)) and session._server
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: 30 << 30)
    programs.wait_until(lambda: session._server is None)


def test_no_tensor_of_the_caller_is_kept_alive(programs):
    kernel, x = autotune(sizes(64, 128, 4096), ["n"], reset_to_zero=["y"])(kernels.scale), numbers(N)
    gc.disable()
    try:
        kernel[blocks](numbers(N), x, None, 2.0, N, 1)
        x = weakref.ref(x)
        programs.wait_until(lambda: x() is None, 1)
    finally:
        gc.enable()


def test_threads_that_meet_new_keys_at_once():
    kernel = autotune(sizes(64, 128), ["n"])(kernels.scale)
    with ThreadPoolExecutor(3) as threads:
        assert all(threads.map(lambda n: doubled(kernel, n), [512, 1024, 2048]))
    assert doubled(kernel, 4096) and not summary.left


@pytest.mark.parametrize("loops", [False, True])
def test_stages_are_one_kernel_where_there_is_no_loop(runs, loops):
    configs = [triton.Config({"BLOCK": size, "MODE": 0}, num_stages=stages) for size in (64, 128) for stages in (2, 3)]
    kernel = autotune(configs, ["n"], reset_to_zero=["y"])(kernels.row_sums if loops else kernels.total)
    summed(kernel, numbers(1, 64))
    assert len(runs()[0].candidates) == (4 if loops else 2)
    assert all(times[0] < 1 for times in kernel.configs_timings.values())


def test_what_does_not_fit_is_over_limit():
    device = compiler.Device.current()
    for metadata, name in (({"shared": 1 << 20}, "shared memory"), ({"tmem_size": 1024}, "tensor memory")):
        with pytest.raises(compiler._OverLimitError, match=name):
            compiler._require_fit(metadata, device)


@triton.jit
def transposed(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    rows, cols = tl.arange(0, BLOCK)[:, None], tl.arange(0, BLOCK)[None, :]
    inside = (rows < n) & (cols < n)
    tile = tl.gather(tl.load(x + rows * n + cols, inside), (rows + 0 * cols) ^ 1, 0)
    tl.store(y + rows * n + cols, tile, inside)


def test_configurations_are_measured_with_tritons_split_of_the_cache(runs, monkeypatch):
    monkeypatch.setattr(stand_in.Launcher, "__call__", lambda *_: None)
    configs = [triton.Config({"BLOCK": size, "MODE": 0}, num_warps=16) for size in (64, 128, 256)]
    autotune(configs, ["n"])(transposed)[(1,)](numbers(64, 64), numbers(64, 64), 64)
    planned = json.loads((runs()[0].folder / "plan.json").read_text())["candidates"]
    assert [(one["shared_bytes"] > 48 << 10, "prefer_shared" in one) for one in planned] == [(False,) * 2, (True,) * 2]
    assert statuses(runs()[0], "BLOCK") == {64: "ok", 128: "ok", 256: "over_limit"}


class Layer(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, tuned, between):
        y, ctx.last = torch.empty_like(x), tuned[2]
        tuned[0][blocks](y, x, None, 2.0, len(x), 1)
        between()
        return summed(tuned[1], (y + 1).reshape(4, -1))

    @staticmethod
    def backward(ctx, gradient):
        summed(ctx.last, gradient[None].half())
        return torch.zeros(1024, device=DEVICE), None, None


@pytest.fixture
def foreseen(monkeypatch):
    """Gives a layer's result, and how many compilations were foreseen for each kernel."""
    counts, foresee = [], pool.Pool.foresee
    monkeypatch.setattr(
        pool.Pool, "foresee", lambda own, orders: (counts.append(len(orders) - 1), foresee(own, orders))
    )

    def run(between=lambda: None):
        tuned = [autotune(sizes(64, 128), ["n"])(kernels.scale)]
        tuned += [autotune(sizes(*some), ["n"])(kernels.row_sums) for some in ((16, 32, 64), (8, 16, 32, 64))]
        pool.kernels.update({id(one.fn): one.fn for one in tuned})
        x = numbers(1024).requires_grad_()
        y = Layer.apply(x, tuned, between)
        y.backward(numbers(4))
        torch.testing.assert_close(y, (2 * x + 1).reshape(4, -1).sum(1))
        return counts

    return run


def test_the_kernels_of_a_pass_and_its_backward_are_compiled_ahead(foreseen, programs, caplog):
    caplog.set_level("DEBUG", "ptxtune")
    counts = foreseen()
    programs.wait_until(lambda: "forward returned" in caplog.text)
    assert counts[:2] == [3, 4]
    compiled = [task for task in session._pool._tasks.values() if isinstance(task.outcome.result(), compiler.Compiled)]
    assert len(compiled) == 2 + 3 + 4 and not any(task.place[0] for task in compiled)


def test_the_look_ahead_leaves_no_trace(foreseen, programs, caplog):
    caplog.set_level("DEBUG", "ptxtune")
    shared, (ours, theirs), caller = mmap.mmap(-1, 8), socket.socketpair(), os.getpid()

    def between():
        own = b"caller" if os.getpid() == caller else b"scout!"
        effects = [
            lambda: Path(own.decode()).write_text("written"),
            lambda: torch.save({}, own.decode() + ".pt"),
            lambda: os.write(ours.fileno(), own),
            lambda: os.system(f"touch {own.decode()}.sh"),
            lambda: shared.write(own) if own == b"caller" else (shared.seek(6), shared.write(b"!!")),
        ]
        for effect in effects:
            try:
                effect()
            except Exception:
                assert own != b"caller"

    with ours, theirs:
        foreseen(between)
        assert theirs.recv(100) == b"caller"
    assert sorted(file.name for file in Path().glob("[cs][ac][lo]*")) == ["caller", "caller.pt", "caller.sh"]
    assert shared[:] == b"caller\0\0"


@pytest.fixture
def settings(monkeypatch):
    def use(text, encoding="utf-8"):
        Path("settings.toml").write_text(text, encoding=encoding, newline="\r\n")
        monkeypatch.setattr(autotuner, "_settings", Settings(Path("settings.toml")))

    return use


def test_settings_name_scratch_as_a_refusal_asks(settings):
    def call():
        work = torch.zeros(64, dtype=torch.int32, device=DEVICE)
        autotune(sizes(64, 128), ["n"])(kernels.with_workspace)[blocks](numbers(N), work, numbers(N), N)

    with pytest.raises(ptxtune.NoWinnerError, match=r'scratch = \["work"\] under \[with_workspace\]'):
        call()
    settings('[kernels.with_workspace]\nscratch = ["work"]', "utf-8-sig")
    call()


@pytest.mark.parametrize("setting", ["rtol = 0.02", "rtol = { y = 0.02 }"])
def test_settings_give_a_tolerance(settings, runs, setting):
    settings(f"[scale]\n{setting}")
    doubled(autotune(modes(0, 1), ["n"])(kernels.scale))
    assert statuses(runs()[0]) == {0: "ok", 1: "ok"}


def test_settings_give_any_order(settings, runs):
    @triton.jit
    def mirrored(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(y + (at ^ (BLOCK - 1)), tl.load(x + at))

    settings('[mirrored]\nany_order = ["y"]')
    autotune(sizes(64, 128), ["n"])(mirrored)[blocks](numbers(512), numbers(512), 512)
    assert statuses(runs()[0], "BLOCK") == {64: "ok", 128: "ok"}


def test_settings_fix_a_configuration_or_leave_a_kernel_to_triton(settings, runs):
    settings("[scale]\nconfig = { BLOCK = 256 }\n[row_sums]\nleave_to_triton = true")
    kernel = autotune(sizes(64, 256), ["n"])(kernels.scale)
    assert doubled(kernel) and kernel.best_config.kwargs["BLOCK"] == 256
    summed(autotune(sizes(64, 256), ["n"])(kernels.row_sums), numbers(2, 512))
    assert (runs(), list(summary.left)) == ([], ["row_sums"])


@pytest.mark.parametrize(
    "text, message",
    [
        ("[scale\n", r"settings.toml: .*line 1"),
        ("rtol = 0.1", r"put `rtol` under a kernel's name"),
        ("[scale]\nScratch = 'y'", r"\[scale\]: there is no setting `Scratch`; write scratch"),
        ("[scale]\nrtol = '1%'", r"\[scale\]: `rtol` must be 0 or more, not '1%'"),
        ("[scale]\nscratch = ['z']", r"\[scale\]: `scratch` names \['z'\], but the kernel's arguments are"),
        ("[scale]\nconfig = { BLOCK = 7 }", r"the `config` of scale, .* is none of its configurations"),
    ],
)
def test_bad_settings_say_where_and_why(settings, text, message):
    with pytest.raises(ptxtune.InputError, match=message):
        settings(text)
        doubled(autotune(sizes(64, 256), ["n"])(kernels.scale))


def test_a_refusal_says_what_it_cost(caplog):
    summed(autotune(pairs((32, 0), (64, 0), (1024, 1)), ["n"])(kernels.row_sums), numbers(64, 8192))
    assert "Refusing them cost about" in caplog.text


@pytest.mark.parametrize("prunes", [False, True])
def test_a_lone_configuration_is_held_to_the_reference(prunes):
    prune = {"early_config_prune": lambda configs, *_, **__: (one for one in configs[:1])}
    kernel = autotune(modes(1, 0)[: 1 + prunes], ["n"], prune_configs_by=prune, reference=lambda y, x, *_: 2 * x)
    with pytest.raises(ptxtune.NoWinnerError):
        doubled(kernel(kernels.scale))


def test_a_lone_post_hook_runs():
    seen = []
    assert doubled(autotune(sizes(64, 128), ["n"], post_hook=lambda _, exception: seen.append(1))(kernels.scale))
    assert len(seen) == 2


def test_what_fails_alike_in_every_configuration_or_waits_for_others_is_left_to_triton(monkeypatch):
    @triton.jit
    def exchange(y, x, bias, a, n, stride, BLOCK: tl.constexpr, MODE: tl.constexpr):
        tl.atomic_xchg(y, 1.0, scope="sys")
        while tl.load(x, volatile=True) == 1234:
            pass

    monkeypatch.setattr(autotuner, "_tritons_run", lambda *_, **__: "Triton's")
    for configs, kernel in ((pairs((64, FAULTS), (128, FAULTS)), kernels.scale), (sizes(64, 128), exchange)):
        assert autotune(configs, ["n"])(kernel)[blocks](numbers(N), numbers(N), None, 2.0, N, 1) == "Triton's"
    assert "2 fault" in summary.left["scale"] and "waits for another GPU" in summary.left["exchange"]


PROGRAM = """
import triton, kernels
from triton.runtime.autotuner import Autotuner

class Wrapping(Autotuner):
    def run(self, *args, **kwargs):
        return super().run(*args, **kwargs)

class Choosing(Autotuner):
    def run(self, *args, **kwargs):
        return self.fn.run(*args, **kwargs, **self.cache.setdefault((), self.configs[0]).all_kwargs())

class Measuring(Autotuner):
    def _bench(self, *args, config, **kwargs):
        return [1.0]

def tuned(kind, kernel, configs):
    return kind(kernel, kernel.arg_names, configs, ["n"], None, None)

x = kernels.numbers(2, 512)
kernels.summed(tuned(Wrapping, kernels.row_sums, kernels.pairs((64, 0), (128, 0), (128, 1))), x)
kept = tuned(Choosing, kernels.total, kernels.sizes(64, 128))
kernels.summed(kept, x)
tuned(Measuring, kernels.scale, kernels.sizes(64, 128))[(1,)](x, x, None, 2.0, 64, 1)
"""


def test_the_summary_says_what_became_of_each_kernel(programs, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", "relative")
    Path("train.py").write_text(PROGRAM)
    Path("settings.toml").write_text("[mistyped]\nrtol = 0.1")
    first, second = (
        programs.start("-m", "ptxtune.triton", "--settings", "settings.toml", "train.py").communicate()[1]
        for _ in range(2)
    )
    head, *details = first[first.index("ptxtune: tuned") :].splitlines()
    assert head.startswith("ptxtune: tuned 1 kernel (1 key), reused 0 winners, checked 0 again, refused 1 conf")
    assert details[:3] == [
        "  row_sums: refused 1 configuration",
        "  scale: left to Triton: Measuring has its own way to measure",
        "  total: left to Triton: Choosing has its own `run`",
    ]
    assert details[-1] == "  [mistyped] of the settings names no kernel that ran"
    assert stand_in.ON_GPU or "tuned 0 kernels (0 keys), reused 1 winner" in second
    assert programs.alive() == []
