"""How winners are kept, when a kernel is left to Triton, and programs that are run unedited."""

import json
import os
import signal
from pathlib import Path

import pytest
import torch
import triton

import kernels
import ptxtune
import stand_in
from kernels import WRONG, N, blocks, modes, numbers, sizes
from ptxtune.triton import autotune

PROGRAM = """
import sys, torch, triton, kernels
kernel = triton.autotune(kernels.modes(0, 1) + kernels.sizes(*map(int, sys.argv[1:])), ["n"])(kernels.scale)
x, y = kernels.numbers(1000), kernels.numbers(1000)
kernel[kernels.blocks](y, x, None, 2.0, 1000, 1)
print(__name__, torch.equal(y, 2 * x), kernel.best_config)
"""


def scale(configs=None, n=N, dtype=torch.float32, kernel=kernels.scale, **options):
    """Makes the kernel anew, as another process would."""
    tuned = autotune(configs or sizes(64, 256), ["n"], **options)(kernel)
    tuned[blocks](numbers(n, dtype=dtype), numbers(n, dtype=dtype), None, 2.0, n, 1)
    return tuned


def test_a_winner_is_stored_by_all_that_it_depends_on(runs, monkeypatch):
    first, again = scale(), scale()
    assert len(runs()) == 1
    assert (again.best_config, again.configs_timings) == (first.best_config, first.configs_timings)
    edited = triton.jit(kernels.scale.fn)
    edited._unsafe_update_src(edited.src.replace("1.01", "1.02"))
    changes = [{"n": 500}, {"dtype": torch.float16}, {"configs": sizes(64, 128)}, {"kernel": edited}, {"rtol": 0.1}]
    for count, change in enumerate(changes, start=2):
        scale(**change)
        assert len(runs()) == count, change
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Another GPU")
    scale()
    assert len(runs()) == len(changes) + 2


def test_a_damaged_winner_is_tuned_again(runs, tmp_path):
    scale()
    (stored,) = tmp_path.glob("cache/ptxtune/triton/*/*.json")
    stored.write_text(stored.read_text()[:20])
    scale()
    assert len(runs()) == 2


def test_a_pin_is_used_without_a_cache_until_the_kernel_changes(runs, tmp_path, monkeypatch):
    winner = scale(pins="pins.json").best_config.kwargs["BLOCK"]
    scale(n=500, pins="pins.json")
    pins = json.loads(Path("pins.json").read_text())
    assert [pin["key"] for pin in pins["pins"]] == ["1000 float32 float32", "500 float32 float32"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "elsewhere"))
    assert scale(pins="pins.json").best_config.kwargs["BLOCK"] == winner
    assert not (tmp_path / "elsewhere").exists()

    pins["pins"][0]["config"]["BLOCK"] = other = 64 + 256 - winner
    Path("pins.json").write_text(json.dumps(pins))
    for _ in range(2):
        assert scale(pins="pins.json").best_config.kwargs["BLOCK"] == other
        assert len(list(tmp_path.glob("elsewhere/ptxtune/runs/*"))) == 1

    edited = triton.jit(kernels.scale.fn)
    edited._unsafe_update_src(edited.src.replace("1.01", "1.02"))
    scale(kernel=edited, pins="pins.json")
    after = json.loads(Path("pins.json").read_text())["pins"]
    assert [old["source"] == new["source"] for old, new in zip(pins["pins"], after, strict=True)] == [False, True]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_sample_of_pins_opens(runs, monkeypatch, encoding):
    sample = (Path(__file__).parents[1] / "samples/pins.v1.json").read_text()
    Path("pins.json").write_text(sample, encoding=encoding, newline="\r\n")
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Fake H100")
    for _ in range(2):  # It says nothing of what it was checked on, so it is checked once.
        assert scale(pins="pins.json").best_config.kwargs["BLOCK"] == 64
        assert len(runs()) == 1
    before, after = (json.loads(text)["pins"] for text in (sample, Path("pins.json").read_text()))
    assert all(any(old.items() <= new.items() for new in after) for old in before)


@pytest.mark.parametrize(
    "text, message",
    [
        ('{"schema": "ptxtune.pins.v1",\n<<<<<<< HEAD', "pins.json: .*line 2"),
        ('{"name": "something else"}', "is not a ptxtune.pins.v1 file"),
        ('{"schema": "ptxtune.pins.v1", "pins": [{"kernel": "k"}]}', r"pins\[0\] lacks its 'gpu'"),
    ],
)
def test_a_file_that_is_not_pins_is_refused_and_kept(text, message):
    Path("pins.json").write_text(text)
    with pytest.raises(ptxtune.InputError, match=message):
        scale(pins="pins.json")
    assert Path("pins.json").read_text() == text


def test_an_earlier_key_warms_the_search(runs):
    configs = [
        triton.Config({"BLOCK": 32 << size, "MODE": 0}, num_warps=1 << warps) for size in range(6) for warps in range(3)
    ]
    scale(configs, n=4096)
    best = min(runs()[0].candidates, key=lambda one: one.time_ms).config  # The winner may only tie with it.
    scale(configs, n=4112, evals=3)
    tried = [(one.config["BLOCK"], one.config["num_warps"]) for one in runs()[1].candidates]
    assert len(tried) == 3
    assert (best["BLOCK"], best["num_warps"]) in tried


def left_to_triton(caplog):
    return [record.message for record in caplog.records if "left to Triton" in record.message]


@pytest.mark.parametrize(
    "owner, name, value, reason",
    [
        (triton, "__version__", "4.0.0", "knows Triton 3.6 to 3.9, and this is 4.0.0"),
        (torch.cuda, "mem_get_info", lambda _: (100 << 20, 80 << 30), "and 100 are free"),
        (torch.cuda, "is_current_stream_capturing", lambda: True, "CUDA graph"),
    ],
)
def test_what_it_cannot_take_is_left_to_triton_and_said_once(runs, caplog, monkeypatch, owner, name, value, reason):
    monkeypatch.setattr(owner, name, value)
    tuned = scale()
    x, y = numbers(500), numbers(500)
    tuned[blocks](y, x, None, 2.0, 500, 1)
    assert torch.equal(y, 2 * x)
    assert (len(tuned.cache), runs()) == (2, [])
    (said,) = left_to_triton(caplog)
    assert reason in said


def test_a_table_of_addresses_is_left_to_triton(runs, caplog):
    x, y = numbers(N), numbers(N)
    table = torch.tensor([x.data_ptr()], device=stand_in.DEVICE)
    autotune(sizes(64, 128), ["n"])(kernels.through_table)[blocks](y, table, N)
    assert "follows addresses" in left_to_triton(caplog)[0]
    assert runs() == []
    assert y.eq(1).all()


def test_the_programs_own_errors_are_raised_as_triton_raises_them():
    tuned = autotune(modes(0, WRONG), ["n"])(kernels.scale)
    with pytest.raises(KeyError, match="typo"):
        tuned[lambda meta: (meta["typo"],)](numbers(N), numbers(N), None, 2.0, N, 1)
    with pytest.raises(ValueError, match="Conflicting meta-parameters"):
        tuned[blocks](numbers(N), numbers(N), None, 2.0, N, 1, BLOCK=64)
    with pytest.raises(triton.CompilationError, match="power of 2"):
        scale(sizes(65, 67))
    with pytest.raises(ptxtune.InputError, match=r"`scratch` names \['wrok'\]"):
        scale(scratch="wrok")


def test_ranks_of_an_unedited_program_tune_once_between_them(programs, runs):
    Path("train.py").write_text(PROGRAM)
    ranks = [programs.start("-m", "ptxtune.triton", "--pins", "pins.json", "train.py", "64", "256") for _ in range(3)]
    outputs = [rank.communicate() for rank in ranks]
    assert [rank.returncode for rank in ranks] == [0, 0, 0], outputs
    (printed,) = {out for out, _ in outputs}
    assert printed.startswith("__main__ True BLOCK")
    (run,) = runs()
    assert [one.status for one in run.candidates] == ["ok", "ok", "ok", "wrong_result"]
    assert len(json.loads(Path("pins.json").read_text())["pins"]) == 1
    assert programs.alive() == []


def test_install_takes_kernels_that_exist_already(programs, runs):
    late = PROGRAM.replace("x, y =", "import ptxtune.triton; ptxtune.triton.install()\nx, y =")
    out, err = programs.start("-c", late, "64").communicate()
    assert out.startswith("__main__ True"), err
    assert len(runs()) == 1


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["a notebook", "a terminal"])
def test_an_interrupt_ends_even_a_compiler_that_hangs(programs, send):
    hang = """
import pathlib, time, triton.backends.nvidia.compiler as nvidia
nvidia.CUDABackend.make_cubin = lambda *_: (pathlib.Path("compiling").touch(), time.sleep(600))
import triton; triton.knobs.compilation.always_compile = True
"""
    Path("train.py").write_text(hang + PROGRAM)
    python = programs.start("-m", "ptxtune.triton", "train.py", start_new_session=True)
    programs.wait_until(Path("compiling").exists)
    send(python.pid, signal.SIGINT)
    assert python.communicate()[1].rstrip().endswith("KeyboardInterrupt")
    assert programs.alive() == []
