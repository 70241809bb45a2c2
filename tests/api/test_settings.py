"""Overrides and files of settings."""

from dataclasses import is_dataclass

import hydra
import pytest
from hydra.core.config_store import ConfigStore
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api.schema import types_in
from hyster_ilp.api.settings import Settings, composed_settings, load_settings
from hyster_ilp.base.errors import HysterError

RAW = ("NoneType", "Optional", "Traceback", "omegaconf", "Config", "object_type", "could not be converted", "Exception")


def keys_of(settings, within=""):
    for name in types_in(settings):
        yield within + name
        if is_dataclass(inner := getattr(settings, name)):
            yield from keys_of(inner, f"{within}{name}.")


def refusal(*overrides):
    with pytest.raises(HysterError) as caught:
        load_settings(overrides)
    return str(caught.value)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("read=null", "read is a group of settings, and cannot be null. Set one, as in read.fps=VALUE."),
        ("read.fps=fast", "read.fps must be a number, not fast."),
        ("tolerance=nan", "tolerance must be a number, not nan."),
        ("read.keep=[[a]]", "read.keep must be a list of names"),
        ("+learner.folsd=2", "There is no setting learner.folsd. Did you mean folds?"),
        ("jobs=1,2", "has several values"),
        ("clean.regions.nest=[1,2", "Close each bracket"),
        ("seed=" + "9" * 30, "seed cannot be as large"),
        ("space=../config", "There is no space ../config"),
    ],
)
def test_a_wrong_setting_is_told_in_plain_words(override, message):
    assert message in refusal(override)


@given(
    st.sampled_from(["", "", "", "+", "++", "~"]),
    st.sampled_from(list(keys_of(Settings()))),
    st.sampled_from(
        ["", "null", "???", "-1", "2", "0.5", "a", "é", "[", "[]", "[a]", "{a:1}", "${x}", "1,2", "x" * 300]
    ),
)
def test_any_override_gives_settings_or_one_plain_line(prefix, key, value):
    try:
        said = "" if isinstance(load_settings([f"{prefix}{key}={value}"]), Settings) else "\n"
    except HysterError as error:
        said = str(error)
    assert "\n" not in said
    assert not any(word in said for word in RAW), said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: abc", "c.yaml: seed must be a whole number, not abc."),
        ("seed: 1\nread: [", "c.yaml:2: not YAML"),
        ("a: &a [*a]", "nested too deeply"),
        ("my seed: 1", "c.yaml: my seed cannot name a setting"),
        ("- 1", "c.yaml: write each setting on a line"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    assert message in refusal(f"config={tmp_path}/c.yaml")


def test_a_file_keeps_its_text_and_the_command_line_wins(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 1\nclean:\nread:\n  columns: {x: 'C:\\é''s'}", encoding="utf-8")
    settings = load_settings(["seed=2", f"config={tmp_path}/c.yaml"])
    assert (settings.seed, settings.read.columns.x) == (2, "C:\\é's")


def test_settings_made_in_python_are_checked_too():
    with pytest.raises(HysterError, match="jobs must be a whole number, not many"):
        Settings(jobs="many")
    with pytest.raises(HysterError, match="read must be a ReadingSettings"):
        Settings(read=None)


def test_overrides_work_inside_the_users_own_hydra_app(tmp_path):
    (tmp_path / "app.yaml").write_text("defaults: [settings, _self_]")
    ConfigStore.instance().store("settings", {"theirs": 1})
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert load_settings(["tolerance=3", "learner=aleph"]).tolerance == 3
        assert hydra.compose("app") == {"theirs": 1}


def test_a_long_setting_is_no_file_name(hyster, tmp_path):
    (tmp_path / "t.csv").write_text("frame,object,x,y\n0,a,0.5,0.5\n1,a,0.5,0.5")
    (tmp_path / "r.lp").write_text("happens(home(A),T) :- in_region(A,nest,T).")
    outline = ",".join(["0,0", *(f"{1 + step / 1000},{step / 100}" for step in range(100)), "0,1"])
    assert "2 events" in hyster("detect", "t.csv", "--rules", "r.lp", f"clean.regions.nest=[{outline}]").out


def test_plain_values_mean_what_hydra_makes_of_them(monkeypatch):
    monkeypatch.setattr("hyster_ilp.api.settings.composed_settings", lambda _: None)
    texts = (f"{key}={value}" for key in keys_of(Settings()) for value in ("false", "true", "2", "0.5", "2d"))
    plain = list({text.partition("=")[0]: text for text in texts if load_settings([text])}.values())
    assert {"space=2d", "jobs=2", "learner.folds=2", "read.fps=0.5", "answers.abduction=true"} <= set(plain)
    for overrides in (plain, ["read.fps=30", "fast=false", "clean.bridge=0", "read.fps=25"]):
        assert repr(load_settings(overrides)) == repr(composed_settings(overrides))
    for text in ("seed=01", "seed=1_0", "seed=1.0", "fast=1", "+seed=1", "seed", "read=1", "seed.x=1", "jobs=0"):
        assert load_settings([text]) is None
