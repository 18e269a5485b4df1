"""A public report holds no text of the log's but the names of entrants and tasks."""

import base64
import re
import zlib
from urllib.parse import unquote

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Struct, structs

from benchmarks.synthetic_log import write_log
from replays import events as e
from replays.analysis.experiment import analyze
from replays.blob import Blob
from replays.log import open_log
from replays.scoring.scores import score
from replays.state.experiment import open_experiment
from replays.views.report.content import full_content, public_content
from replays.views.report.packing import packed
from replays.views.report.page import page
from tests.views.logs import SETTINGS, eventful_log

MARK = "zqsecret"
NAMES = {
    e.TaskLoaded: {"name"},
    e.SessionPlanned: {"task", "entrant"},
    type(SETTINGS.entrants[0]): {"name"},
}


def planted(value, mark, kind=None):
    """The value with the mark in every free text, key and payload. Ids still match, since all gain the same mark."""
    match value:
        case Blob():
            return Blob.of(value.read() + mark.encode())
        case Struct():
            types = {field.name: field.type for field in structs.fields(value)}
            free = [name for name in types if name not in NAMES.get(type(value), ())]
            return structs.replace(value, **{name: planted(getattr(value, name), mark, types[name]) for name in free})
        case str() if "Literal" not in str(kind):
            return value + mark
        case tuple() | list():
            return type(value)(planted(item, mark, kind) for item in value)
        case dict():
            return {planted(key, mark): planted(item, mark) for key, item in value.items()}
    return value


def marked_log(folder, mark):
    with open_log(eventful_log(folder / "plain.db")) as log:
        entries = [(one.session, one.event) for one in log.records()]
        entries += [
            (None, e.TaskSkipped("other", "It broke.")),
            (None, e.RunResumed(SETTINGS, {"shell": "2"}, {"memory": "watched"})),
            ("1", e.Forked("head", "log", "1", 2, "openai/other", "Mind the weight.", ("weight",), ("a file",))),
            (None, e.RunEnded("finished")),
        ]
        assert {type(event) for _, event in entries} == set(e.EVENTS), "give each new kind of event an example"
        return write_log(folder / "marked.db", [(session, storable(planted(one, mark))) for session, one in entries])


def storable(event):
    return structs.replace(event, label=msgspec.to_builtins(event.label)) if isinstance(event, e.Annotated) else event


def unpacked(html):
    parts = re.findall(r'type="application/octet-stream" id="[^"]*">(.*?)<', html)
    return unquote(html) + "".join(zlib.decompress(base64.b64decode(part)).decode() for part in parts)


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.text(), st.text())
def test_marked_text_in_any_event_stays_out(tmp_path_factory, before, after):
    with open_experiment([marked_log(tmp_path_factory.mktemp("log"), before + MARK + after)]) as experiment:
        scores, analysis = score(experiment.state, experiment.head), analyze(experiment)
        public = unpacked("".join(page(public_content(scores, analysis))))
        full = unpacked("".join(page(full_content(scores, analysis), packed(experiment, scores, analysis))))
    assert (MARK in public, full.count(MARK) > 50) == (False, True)
    assert scores.head in public and "model-labelled" in public


def test_the_command_writes_only_public_files_and_mixes_them_with_no_others(arena, tmp_path):
    log = marked_log(tmp_path, MARK)
    arena("report", log, "--public", "--out", "public.html", "--figures", "public")
    files = [tmp_path / "public.html", *(tmp_path / "public").iterdir()]
    assert {"leaderboard.tex", "causes.csv", "daq.svg", "daq.png"} <= {path.name for path in files}
    assert [path.name for path in files if MARK.encode() in path.read_bytes()] == []
    assert "octet-stream" not in files[0].read_text()
    (tmp_path / "public/broken-rules.csv").write_text(MARK)
    assert "already holds broken-rules.csv" in arena("report", log, "--public", "--figures", "public", status=2).stderr
