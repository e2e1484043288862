import os
import subprocess
import sys
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest.mock import Mock

import click

from symgrad import requests
from symgrad.cli import main, outputs, program, publishing

SLOW_TO_LOAD = {"scipy", "pandas", "matplotlib", "flask", "math_core", "charset_normalizer"}


def test_derive_as_a_process_loads_little_and_prints_unicode_to_any_pipe():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "symgrad",
        "derive",
        "f(x) = ||A x - b||^2",
    ]
    run = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=True
    )
    assert "2Aᵀ(Ax − b)" in run.stdout.decode()
    loaded = {line.split("|")[-1].strip() for line in run.stderr.decode().splitlines()}
    assert "sympy" in loaded and not loaded & SLOW_TO_LOAD


def test_a_fault_is_owned_up_to_without_a_traceback(run, monkeypatch):
    monkeypatch.delenv("SYMGRAD_TRACEBACK")
    monkeypatch.setattr(requests, "derivation", lambda *_, **__: 1 / 0)
    assert "a fault of its own (ZeroDivisionError" in run('derive "f(x) = x^2"', status=2).stderr


def test_an_interruption_is_not_a_wrong_answer(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(requests, "derivation", interrupt)
    assert run('derive "f(x) = x^2"', status=130).stderr.strip() == "Interrupted."


def test_a_closed_pipe_is_not_a_wrong_answer():
    command = [sys.executable, "-m", "symgrad", "derive", "f(x) = x^2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_product_is_no_file_pattern_on_windows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("2.tex").touch()
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(program, "gc", Mock())
    monkeypatch.setattr(sys, "argv", ["symgrad", "check", "x^2", "--wrt", "x", "--answer", "2*x"])
    assert main(standalone_mode=False) == 0


def test_errors_do_not_pass_control_characters_to_the_terminal(run):
    assert "\x07" not in run(["derive", "f(x) = x + \x07"], status=2).stderr


def test_a_long_run_reports_progress(run, monkeypatch):
    Path("sheet.toml").write_text('[[exercise]]\ntext = "One."\n[[exercise]]\ntext = "Two."')
    monkeypatch.setattr(outputs, "_LOG_SECONDS", -1)
    assert run("sheet sheet.toml").stderr == "1 of 2 exercises\n2 of 2 exercises\n"


def test_serve_without_flask(run, monkeypatch):
    monkeypatch.setattr(publishing, "find_spec", lambda _: None)
    assert "pip install flask" in run("serve", status=2).stderr


def test_a_sheet_with_and_without_solutions(run):
    Path("sheet.toml").write_text('[[exercise]]\ncost = "f(x) = x^T x"')
    assert "2x" in run("sheet sheet.toml").stdout
    assert not run("sheet sheet.toml -o questions.txt --no-solutions").stdout
    assert "2x" not in Path("questions.txt").read_text()


def test_random_command_lines_end_in_a_known_status(run):
    Path("t.csv").write_text("x,y\n0,1\n1,3\n2,4\n")
    openings = [["derive", "f(x) = x^2 - a x"], ["fit", "y = a + b*x", "t.csv"]]
    openings += [["solve", "f(x) = x^2 - a x", "--with", "a=1"], ["check", "f(x) = x^2"]]
    values = [
        "",
        "-",
        "x",
        "0",
        "-1",
        "nan",
        "x=1",
        "a=[1, 2]",
        "b=1/0",
        "a=0:",
        "t.csv",
        "\x07",
        ".",
    ]
    random = Random(0)
    for _ in range(150):
        line = [*random.choice(openings)]
        for option in random.sample(main.commands[line[0]].params, 2):
            line += [option.opts[0], random.choice(values)][: 2 - getattr(option, "is_flag", 0)]
        assert run(line, status=None).exit_code in (0, 1, 2, 3), line
