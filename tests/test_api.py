"""`import sightwalk as sw`, as a notebook uses it."""

import ast
import inspect
import re
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import pytest

import sightwalk as sw
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, simulate_sweeps

REFERENCE = (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8")
MARKUP = "<script>a & b"
PNG = b"\x89PNG"
# Besides those that its examples import.
IN_THE_MANUAL_OF_VERSION_1 = [
    "errors:SightwalkError",
    "los.options:ARCHITECTURES",
    "los.network:Network",
    "los.recipes:Recipe",
    "los.recipes:RECIPES",
    "los.starter",
    "walks.opening:open_walks",
]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    for seed in (1, 2):
        sw.write_walk(f"{folder}/walk {seed}.h5", sw.simulate_walk(20, seed=seed))
    (folder / f"{MARKUP}.h5").write_text("damaged")
    return str(folder)


def run_python(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def pictures_in(html):
    return [b64decode(data) for data in re.findall(r'base64,([^"]+)', html)]


def test_the_import_loads_nothing_else():
    loaded = run_python("import sys, sightwalk; print(*sys.modules)").split()
    assert not {"numpy", "torch", "PySide6", "sightwalk.core"} & set(loaded)


@pytest.mark.slow
def test_work_that_needs_neither_torch_nor_qt_loads_neither(campaign, tmp_path):
    script = """
import sys, sightwalk as sw
print(sw.fit_path_loss(sys.argv[1]), sw.export(sw.open_walks(sys.argv[1])[0], sys.argv[2]))
print(*sys.modules)
"""
    assert not {"torch", "PySide6"} & set(run_python(script, campaign, tmp_path / "a.npz").split())


@pytest.mark.slow
def test_type_checkers_are_told_of_the_same_names():
    (block, _) = (n for n in ast.parse(inspect.getsource(sw)).body if isinstance(n, ast.If))
    told = {name.name: f"{line.module}:{name.name}" for line in block.body for name in line.names}
    assert sorted(told) == sw.__all__ == dir(sw)
    assert all(getattr(sw, name) is resolve_name(home) for name, home in told.items())
    assert not hasattr(sw, "open_wlak")


@pytest.mark.slow
def test_the_reference_lists_every_name_and_each_functions_arguments():
    listed = dict(re.findall(r"^\| `(\w+)(?:\((.*?)\))?`", REFERENCE.partition("\n## ")[2], re.M))
    assert sorted(listed) == sw.__all__
    for name, arguments in listed.items():
        if inspect.isfunction(function := getattr(sw, name)):
            documented = re.findall(r"(?:^|, )(\w+)", arguments)
            assert documented == list(inspect.signature(function).parameters), name


@pytest.mark.slow
@pytest.mark.parametrize("name", IN_THE_MANUAL_OF_VERSION_1)
def test_the_released_names_are_where_they_were(name):
    assert resolve_name(f"sightwalk.core.{name}")


def test_a_refusal_names_an_argument_in_python_and_a_flag_in_a_command(sightwalk, tmp_path):
    sw.write_walk(walk := str(tmp_path / "a.h5"), sw.simulate_walk(1, seed=1))
    output = str(tmp_path / "a.npz")
    assert sw.export(walk, output).files == [Path(output)]
    assert "pass --force to" in sightwalk("export", walk, "-o", output).refusal
    with pytest.raises(sw.StorageError, match="pass force=True to"):
        sw.export(walk, output)
    with pytest.raises(sw.SightwalkError, match="Leave out format="):
        sw.export(walk, output, format="mat")


@pytest.mark.parametrize("mistake", [{"format": "xls"}, {"byte_order": "middle"}])
def test_export_refuses_what_the_commands_parser_would(campaign, tmp_path, mistake):
    with pytest.raises(sw.SightwalkError, match="There is no"):
        sw.export(campaign, tmp_path / "out", **mistake)


def test_not_even_force_exports_over_the_recording(tmp_path):
    sw.export(sw.simulate_walk(1, seed=1), log := tmp_path / "a.dat")
    with pytest.raises(sw.StorageError, match="being read"):
        sw.export(log, log, mask=True, force=True)


@pytest.mark.slow
def test_results_show_as_tables_and_pictures_and_name_what_was_skipped(qapp, campaign):
    trained = sw.train(campaign, sw.TrainingOptions(effort=0.01))
    for result in (trained, sw.evaluate("starter", campaign), sw.fit_path_loss(campaign)):
        html = result._repr_html_()
        assert "<table" in html
        assert MARKUP not in html
        assert html.count("<p>Skipped.") == repr(result).count("Skipped.") == 1
        assert [png[:4] for png in pictures_in(html)] == [PNG] * len(result.figures()) != []


@pytest.mark.slow
def test_a_devices_name_stays_text(qapp):
    sweeps = simulate_sweeps([Placed(EMITTERS["analog camera"], -45)], 30, seed=1)
    learned = sw.learn(MARKUP, walk := sw.Walk(30, sweeps=sweeps))
    for result in (learned.library, sw.detect(walk, learned.library)):
        assert MARKUP in str(result)
        html = result._repr_html_()
        assert MARKUP not in html
        assert "&lt;script&gt;a &amp; b" in html


@pytest.mark.slow
def test_plot_draws_walks_results_and_figures(qapp, campaign, tmp_path):
    fit = sw.fit_path_loss(campaign)
    for subject in (sw.open_walks(campaign)[0], fit, fit.figures()[0], fit.figures()):
        assert sw.plot(subject).png.startswith(PNG)
        sw.plot(subject, str(tmp_path / "a.svg"), force=True)
        assert "<svg" in (tmp_path / "a.svg").read_text("utf-8")
    assert replace(fit.figures()[0], title=MARKUP)._repr_png_()[0].startswith(PNG)
    for subject, name, reason in [
        (fit, "a.jpg", ".png or .svg"),
        ([], "b.png", "nothing to draw"),
        (campaign, "b.png", "open_walk"),
    ]:
        with pytest.raises(sw.SightwalkError, match=reason):
            sw.plot(subject, tmp_path / name)


@pytest.mark.slow
def test_a_result_still_shows_its_table_where_qt_will_not_load(campaign):
    script = """
import sys, sightwalk as sw
sys.modules["PySide6"] = None
print(sw.fit_path_loss(sys.argv[1])._repr_html_())
"""
    html = run_python(script, campaign)
    assert "<table" in html
    assert not pictures_in(html)
