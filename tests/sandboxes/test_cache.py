import pytest

from sandboxes.cache import built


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
