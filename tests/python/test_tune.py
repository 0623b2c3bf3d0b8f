import html
import json
import os
import pickle
import re
import signal
import subprocess
import types
from pathlib import Path

import numpy as np
import pytest

import ptxtune

N = 1000
SOURCE = """
template <class T>
__global__ void scale(T* y, const T* x, float a, int n) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n && !(MODE == 1 && i == 7)) y[i] = T(a * float(x[i]) + (MODE == 2));
  if (MODE == 3) __trap();
}
"""


def tune(x=None, y=None, source=SOURCE, entry="scale<float>", **changes):
    x = np.linspace(-1, 1, N, dtype="f4") if x is None else x
    usual = {
        "dims": {"BLOCK": [64, 128], "MODE": [0]},
        "args": {"y": x * 2 if y is None else y, "x": x, "a": 2.0, "n": N},
        "grid": "ceil_div(n, BLOCK)",
        "block": "BLOCK",
        "out": "y",
    }
    return ptxtune.tune(source, entry, **{**usual, **changes})


def statuses(results, dimension="MODE"):
    return {one.config[dimension]: one.status for one in results.candidates}


def test_only_the_right_configuration_has_a_time_although_the_output_holds_the_answer():
    results = tune(dims={"BLOCK": [64], "MODE": [2, 1, 3, 0]}, reference=lambda y, x, a, n: a * x.astype("f8"))
    assert statuses(results) == {0: "ok", 1: "wrong_result", 2: "wrong_result", 3: "fault"}
    assert results.best == {"BLOCK": 64, "MODE": 0}
    assert [one.time_ms is not None for one in results.candidates] == [True, False, False, False]


def test_a_wrong_first_configuration_is_outvoted():
    source = Path(__file__).parents[1] / "checking/cases/wrong-first/k.cu"
    args = {"y": np.zeros(16, "f4"), "x": np.random.default_rng(0).standard_normal(2048, dtype="f4")}
    results = ptxtune.tune(
        source, "rowsum", dims={"BLOCK": [32, 64, 128, 256]}, args=args, out="y", grid=16, block="BLOCK"
    )
    assert statuses(results, "BLOCK") == {32: "wrong_result", 64: "ok", 128: "ok", 256: "ok"}


def test_an_even_split_has_no_winner_until_start_settles_it():
    dims = {"BLOCK": [64], "MODE": [2, 0]}
    with pytest.raises(ptxtune.NoWinnerError, match=r"(?s)MODE=2.*MODE=0.*pass `reference=`"):
        tune(dims=dims)
    assert statuses(tune(dims=dims, start={"BLOCK": 64, "MODE": 0})) == {0: "ok", 2: "wrong_result"}


REMEMBERS = """
__device__ float kept;
__global__ void scale(float* y, const float* x, float a, int n) {
  float sum = MODE ? kept : 0;
  if (sum == 0) for (int j = 0; j < n; ++j) sum += x[j] * x[j];
  kept = sum;
  if (const int i = blockIdx.x * BLOCK + threadIdx.x; i < n) y[i] = x[i] * rsqrtf(sum);
}
"""


@pytest.mark.parametrize("reference", [None, lambda y, x, a, n: x / np.linalg.norm(x)])
def test_arrays_are_varied_so_a_kernel_that_remembers_them_fails(reference):
    results = tune(source=REMEMBERS, entry="scale", dims={"BLOCK": [512], "MODE": [0, 1]}, reference=reference)
    assert statuses(results) == {0: "ok", 1: "wrong_result"}


def test_a_reference_may_refuse_other_inputs_than_the_callers():
    given = np.linspace(-1, 1, N, dtype="f4")
    calls = []

    def reference(y, x, a, n):
        calls.append(x.copy())
        assert (x == given).all()
        return a * x

    assert tune(given, reference=reference).winner.verdict["audit"]["inputs"] == ["planned"]
    assert len(calls) == 2
    assert (np.sign(calls[1]) == np.sign(given)).all() and (np.diff(calls[1]) > 0).all()


def test_a_reference_may_hand_back_an_answer_that_it_has():
    answer = 2 * np.linspace(-1, 1, N, dtype="f4")
    results = tune(dims={"BLOCK": [64], "MODE": [0, 2]}, reference=lambda *arguments: answer)
    assert statuses(results) == {0: "ok", 2: "wrong_result"}


def test_a_hazard_that_all_share_is_shown(capsys):
    tune(source=SOURCE.replace("  if (MODE == 3)", "  ((const volatile T*)x)[i];\n  if (MODE == 3)"))
    assert "every configuration reads past the end of buffer 'x'" in capsys.readouterr().err


def test_a_launcher_keeps_to_the_sizes_of_the_arrays():
    tune(folder="out", start={"BLOCK": 64, "MODE": 0})
    table = json.loads(subprocess.check_output(["ptxtune", "export", "out", "--format", "json"]))
    assert table["free_constants"] == []
    assert all(kernel["exact"] == table["problems"][0]["problem"] != {} for kernel in table["kernels"])


def test_a_run_leaves_a_plan_that_the_programs_take_without_python(tmp_path):
    results = tune(folder="out")
    assert results.folder == tmp_path / "out"
    subprocess.run(["ptxtune-runner", "out", "-o", "again.json"], check=True)
    subprocess.run(["ptxtune", "diff", "out/verdicts.json", "again.json"], check=True)
    assert "scale_launch" in subprocess.check_output(["ptxtune", "export", "out", "--format", "launcher"], text=True)
    assert ptxtune.Results("out").best == results.best


def test_a_reference_may_write_in_place_and_the_arrays_stay_as_they_are():
    def reference(y, x, a, n):
        y *= a

    x = np.arange(N, dtype="f4")
    results = tune(x, x, reference=reference)
    assert set(statuses(results, "BLOCK").values()) == {"ok"}
    assert np.array_equal(x, np.arange(N))


@pytest.mark.parametrize("dtype, spelling", [("bfloat16", "__nv_bfloat16"), ("float16", "__half"), ("int32", "int")])
def test_pytorch_tensors(dtype, spelling):
    torch = pytest.importorskip("torch")
    x = (torch.arange(N, device="cuda" if os.environ.get("PTXTUNE_TEST_GPU") else "cpu") % 5).to(getattr(torch, dtype))
    source = "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n" + SOURCE
    dims = {"BLOCK": [64], "MODE": [2, 0]}
    results = tune(x, None, source, f"scale<{spelling}>", dims=dims, reference=lambda y, x, a, n: a * x.double())
    assert statuses(results) == {0: "ok", 2: "wrong_result"}


@pytest.mark.skipif(not os.environ.get("PTXTUNE_TEST_GPU"), reason="CuPy needs a GPU")
def test_cupy_arrays():
    x = pytest.importorskip("cupy").arange(N, dtype="f4")
    results = tune(x, dims={"BLOCK": [64], "MODE": [2, 0]}, reference=lambda y, x, a, n: a * x.get())
    assert statuses(results) == {0: "ok", 2: "wrong_result"}


def test_a_file_with_its_header_listed_configurations_and_a_search_that_starts_warm():
    Path("k.cu").write_text('#include "k.h"\n')
    Path("k.h").write_text(SOURCE)
    dims = [{"BLOCK": block, "MODE": 0} for block in range(32, 513, 32)]
    whole = tune(source=Path("k.cu"), dims=dims, constraints="BLOCK != 96")
    assert len(whole.candidates) == 15
    searched = tune(source="k.cu", dims=dims, evals=3, earlier=[whole])
    assert len(searched.candidates) == 3
    assert searched.winner.time_ms == pytest.approx(whole.winner.time_ms, rel=0.1)


def test_without_a_winner_the_exception_has_the_results():
    with pytest.raises(
        ptxtune.NoWinnerError, match=r"2 compile_error\n.*BLOCK=64(.|\n)*\"oops\" is undefined"
    ) as caught:
        tune(source=SOURCE.replace("a * float", "oops * float"))
    assert len(pickle.loads(pickle.dumps(caught.value)).results.candidates) == 2


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"grid": "ceil_div(n, BLOK)"}, r"in `grid = \"ceil_div\(n, BLOK\)\"`: .*did you mean 'BLOCK'"),
        ({"grid": [1, "BLOK"]}, r"in `grid = \[1, \"BLOK\"\]`: .*did you mean 'BLOCK'"),
        ({"grid": lambda config: 1}, "cannot stand in a spec"),
        ({"out": ()}, "nothing would be checked"),
        ({"out": "z"}, r"`out` names 'z', but the arrays of `args` are \['y', 'x'\]"),
        ({"inout": "y"}, "both `out` and `inout`"),
        ({"x": np.zeros((N, 2), "f4")[:, 0]}, "'x' is not contiguous"),
        ({"x": np.zeros(N, ">f4")}, "'x' has the type >f4"),
        ({"args": [1]}, "`args` takes a dict"),
        ({"args": {"y": np.zeros(N, "f4"), "x": np.zeros(N, "f4"), "a": 2, "n": N}}, "argument 3 .* is i32"),
        ({"source": "missing.cu"}, "there is no file .*missing.cu"),
        ({"entry": "scael"}, "has no kernel 'scael'"),
        ({"reference": lambda y, x, a, n: x[:5]}, r"shape \(5,\) for 'y', which has \(1000,\)"),
        ({"reference": lambda y, x, a, n: (x, x)}, "returned 2 arrays"),
        ({"evals": 0}, "evals takes a whole number"),
    ],
)
def test_bad_input_names_the_cause(changes, message):
    with pytest.raises(ptxtune.InputError, match=message) as caught:
        tune(**changes)
    assert "spec.toml" not in str(caught.value)


def test_arrays_that_overlap_in_part_are_refused_with_the_way_that_works():
    both = np.arange(N + 8, dtype="f4")
    with pytest.raises(ptxtune.InputError, match="'x' overlaps 'y'"):
        tune(both[8:], both[:N])
    whole = {"y": np.arange(2 * N, dtype="f4"), "x": {"buffer": "y", "offset": N}, "a": np.float32(2), "n": N}
    assert tune(args=whole, out=(), inout="y").best


def test_without_a_gpu_it_is_the_machines_fault(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(ptxtune.MachineError, match="GPU"):
        tune()


def test_an_exit_code_that_cannot_be_learnt_is_not_guessed():
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        with pytest.raises(ptxtune.MachineError, match="SIGCHLD"):
            tune()
    finally:
        signal.signal(signal.SIGCHLD, before)


def test_progress_is_shown_and_wiped_and_a_notebook_gets_the_report(capsys):
    results = tune(progress=True)
    shown = capsys.readouterr().err
    assert "\rscale: measured" in shown
    assert re.match(r"\r +\r", shown[shown.index("\r", shown.rindex("\rscale: ") + 1) :])
    assert results.winner.id in html.unescape(results._repr_html_())
    assert f"BLOCK={results.best['BLOCK']}" in str(results)


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["a notebook", "a terminal"])
def test_an_interrupt_leaves_no_process(programs, send):
    code = "import test_tune; test_tune.tune(dims={'BLOCK': range(1, 1025), 'MODE': [0]}, folder='out')"
    python = programs.start("-c", code, start_new_session=True)
    programs.wait_until(Path("out/verdicts.json.journal").exists)
    assert len(programs.alive()) > 3
    send(python.pid, signal.SIGINT)
    assert python.communicate()[1].rstrip().endswith("KeyboardInterrupt")
    assert programs.alive() == []


def test_the_example(programs):
    out, err = programs.start(Path(__file__).parents[2] / "examples/python/saxpy.py", "4096").communicate()
    assert out.startswith("{'BLOCK': "), err


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_caller_leaves_no_process_and_no_input(programs, tmp_path, monkeypatch, number):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    code = "import test_tune; test_tune.tune(dims={'BLOCK': range(1, 1025), 'MODE': [0]}, folder='out')"
    python = programs.start("-c", code)
    programs.wait_until(Path("out/verdicts.json.journal").exists)
    assert list(tmp_path.glob("tmp/*/*/*.npy"))
    python.send_signal(number)
    python.communicate()
    programs.wait_until(lambda: not programs.alive())
    assert not json.loads(Path("out/verdicts.json").read_text())["complete"]
    assert not list(tmp_path.glob("tmp/*"))


def test_what_holds_the_callers_arrays_is_private():
    files = [file for file in tune(folder="out").folder.rglob("*") if file.is_file()]
    assert {"plan.json", "verdicts.json"} < {file.name for file in files}
    assert [file for file in files if file.stat().st_mode & 0o077] == []


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_arrays_of_other_libraries_are_taken_or_refused_by_name():
    x = np.linspace(-1, 1, N, dtype="f4")
    results = tune(OnlyDLPack(x), OnlyDLPack(x.copy()), reference=lambda y, x, a, n: OnlyDLPack(a * x))
    assert set(statuses(results, "BLOCK").values()) == {"ok"}
    with pytest.raises(ptxtune.InputError, match="cannot read 'x', a SimpleNamespace"):
        tune(types.SimpleNamespace(dtype="f4", shape=(N,)), x)
    with pytest.raises(ptxtune.InputError, match="cannot take what the reference gave for 'y'"):
        tune(reference=lambda y, x, a, n: ["text"] * N)


def test_tensors_of_one_strided_element_and_reversed_answers():
    torch = pytest.importorskip("torch")
    x = torch.tensor([[3.0, 5.0]]).t()[:1, 0].as_strided((1,), (2,))
    assert tune(args={"y": torch.zeros(1), "x": x, "a": 2.0, "n": 1}, reference=lambda y, x, a, n: a * x).best
    x = torch.linspace(-1, 1, N)
    assert tune(x, reference=lambda y, x, a, n: (a * x.numpy()[::-1])[::-1]).best


def test_old_runs_make_room_and_the_users_files_stay(tmp_path):
    root = tmp_path / "cache/ptxtune/runs"
    root.mkdir(parents=True)
    names = ["k-abcdefg0", "k-abcdefg1", "k-abcdefg2", "kept", "k-with_own"]
    for age, (name, gibibytes) in enumerate(zip(names, [3, 2, 0, 0, 0], strict=True)):
        (root / name).mkdir(0o700)
        (root / name / "data").mkdir()
        with open(root / name / ("notes.txt" if name == "k-with_own" else "data/x.bin"), "wb") as file:
            file.truncate(gibibytes << 30)
        os.utime(root / name, (1000 - age, 1000 - age))
    (root / "k-abcdefg3").touch()
    os.utime(root / "k-abcdefg3", (1, 1))
    results = tune()
    assert {run.name for run in root.iterdir()} == {names[0], *names[3:], "k-abcdefg3", results.folder.name}


def test_a_cache_that_cannot_be_written_is_the_machines_fault(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(ptxtune.MachineError, match="set XDG_CACHE_HOME"):
        tune()


def test_results_follow_the_objective_and_a_missing_cupti_costs_only_the_counters(monkeypatch, tmp_path):
    monkeypatch.setenv("PTXTUNE_CUPTI", str(tmp_path))
    results = tune(objective="energy", counters=True, budget=10)
    energies = [one.metrics["energy_mj"] for one in results.candidates]
    assert results.objective == "energy_mj"
    assert energies == sorted(energies)
    assert results.winner.metrics["power_w"] > 0
    assert "PTXTUNE_CUPTI" in " ".join(results.verdicts["notes"])
