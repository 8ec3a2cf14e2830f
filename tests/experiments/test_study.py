import json

import numpy as np
import pytest
from helpers import ROOT

from gym_bandits.experiments import compare, load, save
from gym_bandits.report import report_of, write_report
from gym_bandits.run import archive

ID, SHORT = "Bandit-K5-v0", {"horizon": 30}


def test_saving_and_loading_from_python(tmp_path, monkeypatch):
    study = compare(ID, ["ucb1", "softmax"], SHORT, 7)
    save(study, tmp_path / "s.npz")
    loaded = load(tmp_path / "s.npz")
    assert (type(loaded), loaded.config) == (type(study), study.config)
    np.testing.assert_equal(loaded["softmax"].curve("regret"), study["softmax"].curve("regret"))
    with pytest.raises(FileExistsError):
        save(study, tmp_path / "s.npz")
    with pytest.raises(FileExistsError):
        write_report(report_of(study), tmp_path)
    with monkeypatch.context() as newer:
        newer.setattr(archive, "VERSION", 99)
        save(study, tmp_path / "s.npz", overwrite=True)
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        load(tmp_path / "s.npz")
    with pytest.raises(ValueError, match="not a whole saved study"):
        load(__file__)


STORED = sorted(ROOT.glob("tests/stored/studies-1/**/*.npz"))


def holds(new, old):
    """Whether JSON values hold all of the old ones, and perhaps further keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return new == old


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_studies_of_format_1_open_whole_and_redraw(path, tmp_path):
    study, raw = load(path), np.load(path)
    header = json.loads(raw["header"].tobytes())
    assert (study.kind, study.versions) == (path.name.partition(".")[0], header["versions"])
    assert holds(study.settings, header["settings"])
    for i, entry in enumerate(header["results"]):
        result = study.parts[entry["part"]][entry["label"]]
        arrays = [result.pulls, result.moments, *map(result.per_run.get, entry["per_run"])]
        np.testing.assert_equal(arrays, [raw[f"{i}/{j}"] for j in range(len(arrays))])
    raw.close()
    write_report(report_of(study), tmp_path)
    assert json.loads((tmp_path / "results.json").read_text())["tables"]
    assert load(tmp_path).config == study.config


def test_a_design_of_version_0_2_is_not_said_to_have_the_present_calibration():
    report = report_of(load(ROOT / "tests/stored/studies-1/0.2.0/design.npz"))
    assert "run the study again" in report.answer[0]
    assert not any("was calibrated" in getattr(item, "text", "") for item in report.items())


def test_a_config_is_frozen():
    with pytest.raises(AttributeError):
        compare(ID, "ucb1", SHORT, 2).config.seed = 1


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_the_terminal_output_fits_two_screens_of_100_columns(path, command):
    short, verbose = (command("report", path, *more).splitlines() for more in ([], ["--verbose"]))
    assert len(short) <= 90
    assert len(verbose) >= len(short)
    assert max(map(len, short + verbose)) <= 100
