import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest
import trio
import zstandard

from arena.recording.recorder import create_log, open_recorder
from benchmarks.synthetic_log import write_log
from replays import events as e
from replays.blob import Blob
from replays.log import LogError, Tampered, open_log

OUTPUT = Blob.of(b"\xff\x00 some output" * 1000)


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "a log?#é.db"
    steps = [e.CommandStarted("one"), e.CommandFinished(OUTPUT, 1, 0), e.CommandStarted("two")]
    create_log(path, [("1", event) for event in [*steps, e.CommandFinished(OUTPUT, 1, 0)]])
    return path


def tamper(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.create_function("zstd", 1, zstandard.compress)
        for (trigger,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {trigger}")
        db.executescript(script)


def test_a_payload_is_stored_once_and_compressed(log):
    with closing(sqlite3.connect(log)) as db:
        [(size,)] = db.execute("SELECT length(data) FROM payloads")
    assert size < 100
    with open_log(log) as opened:
        assert [record.event.output.read() for record in opened.records(e.CommandFinished)] == [OUTPUT.read()] * 2


async def test_an_event_that_could_not_be_read_back_is_not_written(log):
    async with open_recorder(log) as recorder:
        with pytest.raises(msgspec.ValidationError):
            recorder.note("1", e.CommandStarted(7))
        recorder.note("1", e.CommandStarted("three"))
    with open_log(log) as opened:
        assert [record.event for record in opened.verified()][4:] == [e.CommandStarted("three")]


@pytest.mark.parametrize("statement", ["DELETE FROM events", "UPDATE events SET at = 0", "DELETE FROM payloads"])
def test_the_tables_are_append_only(log, statement):
    with closing(sqlite3.connect(log)) as db, pytest.raises(sqlite3.IntegrityError, match="append-only"):
        db.execute(statement)


@pytest.mark.parametrize(
    ("script", "seq", "problem"),
    [
        ("UPDATE events SET body = replace(body, 'two', 'too')", 3, "edited"),
        ("UPDATE events SET session = '2' WHERE seq = 2", 2, "edited"),
        ("UPDATE events SET kind = 'Waited' WHERE seq = 4", 4, "edited"),
        ("UPDATE events SET at = at + 1 WHERE seq = 1", 1, "edited"),
        ("UPDATE events SET hash = 'x' WHERE seq = 4", 4, "edited"),
        ("DELETE FROM events WHERE seq = 2", 2, "removed"),
        ("UPDATE events SET seq = -seq WHERE seq IN (1, 3); UPDATE events SET seq = 4 + seq WHERE seq < 0", 1, "order"),
        ("UPDATE payloads SET data = zstd(x'00')", 2, "payload .* edited"),
        ("UPDATE payloads SET data = data || x'00'", 2, "payload .* edited"),
        ("UPDATE payloads SET data = 7", 2, "payload .* edited"),
        ("DELETE FROM payloads", 2, "payload .* removed"),
    ],
)
def test_tampering_is_found_at_its_first_event(log, script, seq, problem):
    tamper(log, script)
    with open_log(log) as opened, pytest.raises(Tampered, match=problem) as caught:
        list(opened.verified())
    assert caught.value.seq == seq


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("seq,event\n" * 100), "not a readable arena log"),
        (lambda path: path.write_bytes(b""), "not an arena log"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "not a readable arena log"),
        (lambda path: path.unlink(), "no such file"),
        (lambda path: tamper(path, "PRAGMA user_version = 99"), "format 99 needs a newer"),
    ],
)
def test_a_file_that_is_no_log_is_refused(arena, log, spoil, message):
    spoil(log)
    assert message in arena("score", log, status=2).stderr


async def test_many_writers_share_commits_and_each_is_durable_when_told(log):
    async def write(session):
        for step in range(20):
            record = recorder.note(session, e.CommandStarted(str(step)))
            await recorder.flush()
            reader.refresh()
            assert reader.last >= record.seq

    async with open_recorder(log) as recorder:
        with open_log(log) as reader:
            async with trio.open_nursery() as nursery:
                for session in range(50):
                    nursery.start_soon(write, f"s{session}")
        recorder.note(None, e.RunEnded("finished"))  # Never flushed, and written all the same.
    assert [path.name for path in log.parent.iterdir()] == [log.name]
    with open_log(shutil.copy(log, log.with_name("mailed.db"))) as copy:
        assert (len(list(copy.verified())), copy.head) == (4 + 1000 + 1, recorder.head)
        assert [record.event.command for record in copy.session("s7")] == list(map(str, range(20)))


async def test_a_second_writer_is_refused(log):
    async with open_recorder(log):
        with pytest.raises(LogError, match="another arena is writing"):
            async with open_recorder(log):
                pass


async def test_a_reader_in_mid_query_does_not_stall_the_writer(log):
    async with open_recorder(log) as recorder:
        with open_log(log) as reader:
            records = reader.verified()
            next(records)
            recorder.note("1", e.CommandStarted("three"))
            await recorder.flush()
            assert len(list(records)) == 3


def test_payloads_are_checked_however_few_are_remembered(tmp_path, monkeypatch):
    monkeypatch.setattr("replays.log.REMEMBERED", 3)
    outputs = [Blob.of(f"output {number % 150}") for number in range(400)]
    path = write_log(tmp_path / "long.db", [("1", e.CommandFinished(output, 1, 0)) for output in outputs])
    with open_log(path) as log:
        assert len(list(log.verified())) == 400
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("DROP TRIGGER payloads_no_update")
        db.execute("UPDATE payloads SET data = x'00' WHERE digest = ?", (outputs[140].digest,))
    with open_log(path) as log, pytest.raises(Tampered, match="of event 141 was edited"):
        list(log.verified())
