"""Events as JSON Lines, with their payloads."""

from collections.abc import Iterable, Iterator

import msgspec

from replays.blob import Blob
from replays.events import ModelCalled, Record
from replays.state.experiment import among_several


def event_lines(records: Iterable[Record], log: int | None = None) -> Iterator[bytes]:
    """`log` is the number of this log among several."""
    encode = msgspec.json.Encoder(enc_hook=_payload).encode
    frames: set[str] = set()
    for record in records:
        event = record.event
        line = {"seq": record.seq, "at": record.at, "session": record.session, "kind": type(event).__name__}
        if log:
            line |= {"log": log, "session": record.session and among_several(log, record.session)}
        fields = msgspec.structs.asdict(event)
        if isinstance(event, ModelCalled):  # Call after call has the same frame, of up to 100 KB.
            if event.frame.digest in frames:
                fields["frame"] = {"digest": event.frame.digest}
            frames.add(event.frame.digest)
        yield encode(line | {"event": fields}) + b"\n"


def _payload(blob: Blob) -> dict[str, str | bytes]:
    data = blob.read()
    try:
        return {"digest": blob.digest, "text": data.decode()}
    except UnicodeDecodeError:
        return {"digest": blob.digest, "base64": data}  # msgspec writes bytes as base64.
