import importlib.metadata
import shutil
import subprocess
import sys
from pathlib import Path

import ptxtune

PREFIX = Path(sys.prefix)


def test_it_holds_no_extension_module_and_needs_only_numpy_and_toml():
    wheel = importlib.metadata.distribution("ptxtune")
    assert wheel.requires == ["numpy", "tomli-w", 'tomli; python_version < "3.11"']
    assert "Tag: py3-none-manylinux" in wheel.read_text("WHEEL")
    assert [file.name for file in wheel.files if ".so" in file.suffixes] == ["libptxtune-recorder.so"]
    assert Path(ptxtune.__file__).with_name("py.typed").is_relative_to(PREFIX)


def test_the_programs_tune_a_shipped_workload():
    subprocess.run(
        [PREFIX / "bin/ptxtune", "tune", PREFIX / "share/ptxtune/plans/ifds.toml", "--evals=1", "-oout"], check=True
    )
    assert ptxtune.Results("out").winner.verdict["checked"]


def test_the_recorder_is_found_and_loads():
    code = "print('libptxtune-recorder.so' in open('/proc/self/maps').read())"
    run = subprocess.run([PREFIX / "bin/ptxtune", "capture", "--", sys.executable, "-c", code], capture_output=True)
    assert run.stdout == b"True\n", run.stderr


def test_the_package_finds_its_program_without_the_path(programs, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    out, err = programs.start("-c", "from ptxtune import programs; print(programs.version())").communicate()
    assert importlib.metadata.version("ptxtune") in out, err


def test_it_finds_the_program_as_pip_lays_out_a_target_folder(tmp_path):
    shutil.copytree(Path(ptxtune.__file__).parent, tmp_path / "site/ptxtune")
    (tmp_path / "site/bin").mkdir()
    shutil.copy(PREFIX / "bin/ptxtune", tmp_path / "site/bin")
    code = """
import importlib.metadata
importlib.metadata.distributions = lambda **_: ()
from ptxtune import programs
print(programs.version())
"""
    environment = {"PYTHONPATH": str(tmp_path / "site"), "PATH": "/nowhere"}
    out = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    assert importlib.metadata.version("ptxtune") in out.stdout
