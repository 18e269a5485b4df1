"""What verifiers share."""

from collections.abc import Iterator

Violations = Iterator[tuple[str, str]]
"""Each broken rule's id, with a message."""
