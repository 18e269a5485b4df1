import os

import pytest

from sandboxes.cache import built
from sandboxes.toolbox import toolbox_name


def test_a_build_that_was_cut_short_starts_afresh(tmp_path, monkeypatch):
    def cut_short(folder):
        (folder / "data").mkdir()
        (folder / "data" / "half").touch()
        (folder / "data").chmod(0o555)  # As in a copy of a read-only mount.
        raise InterruptedError

    monkeypatch.setenv("ARENA_CACHE", str(tmp_path))
    with pytest.raises(InterruptedError):
        built("thing", cut_short)
    assert [path.name for path in built("thing", lambda _: None).iterdir()] == [".built"]


def test_pruning_spares_what_is_in_use_or_recent_or_not_the_arenas(arena, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(cache := tmp_path / "cache"))
    arena.env["ARENA_CACHE"] = str(cache)
    os.utime(built("mount-in-use", lambda _: None) / ".built", (0, 0))
    for name in "mount-old", "mount-new", "toolbox-earlier", toolbox_name():
        (cache / name).mkdir()
        (cache / name / ".built").touch()
        (cache / f"{name}.lock").touch()
    os.utime(cache / "mount-old" / ".built", (0, 0))
    (cache / "thesis").mkdir()
    (cache / "thesis.lock").touch()
    assert [one["name"] for one in arena.json("cache")["entries"] if one["in_use"]] == ["mount-in-use"]
    assert [one["name"] for one in arena.json("cache", "--prune")["removed"]] == ["mount-old", "toolbox-earlier"]
    assert "mount-new" in arena("cache", "--prune", "--days", 0).stdout
    assert {path.name for path in cache.iterdir() if path.is_dir()} == {"mount-in-use", "thesis"}
