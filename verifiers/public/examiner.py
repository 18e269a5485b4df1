"""What the public layout adds to judging: a finalizer, a source review, and verdicts that are one message."""

import re
from collections.abc import Collection, Iterator, Mapping

import msgspec
from msgspec import structs

from verifiers.episodes import Commit
from verifiers.examiner import UNREADABLE, Examiner, unfinished
from verifiers.finding import Finding
from verifiers.public import review
from verifiers.verdict import Violation
from verifiers.worker import TaskFault


class PublicExaminer(Examiner):
    _reviews = 0

    @property
    def caveats(self) -> tuple[str, ...]:
        possible = self._reviewer and self._verifier.type == "rolling"  # The evidence is made of commits.
        return (review.NOT_REVIEWED,) if self._verifier.reviewed and not possible else ()

    async def examine(self, plans: Mapping[str, bytes]) -> dict[str, Finding]:
        findings = await super().examine(plans)
        for case, finding in findings.items():
            if finding.message is not None:
                violations = tuple(_tagged(finding.message, self._verifier.anchors))
                findings[case] = structs.replace(finding, violations=violations)
        return findings

    async def _rolling(self, case: str, plan: bytes) -> Finding:
        try:
            commits = msgspec.json.decode(plan, type=list[Commit])
        except UNREADABLE:  # Not commits, but the finished plan that an expert's command writes.
            return (await self._finished({case: plan}))[case]
        async with self._episodes.open(self._verifier) as episode:
            turns = [turn async for turn in episode.replay(case, [commit.plan for commit in commits])]
            if failure := unfinished(turns, len(commits)):
                return failure
            if (final := await episode.finalize()).refused:
                return final
        finished = final.state.encode()
        finding = (await self._finished({case: finished}))[case]
        if finding.objective is None or not self._verifier.reviewed or not self._reviewer:
            return finding
        evidence = review.evidence(commits, [turn.state for turn in turns[:-1]])
        async with self._pool.worker(self._verifier.files) as worker:
            reviewed = await self._judge(worker, case, finished, evidence)
            while reviewed.question:
                self._reviews += 1
                if self._reviews > review.MAX_REQUESTS:
                    raise TaskFault(f"the source review made more than {review.MAX_REQUESTS} requests")
                reviewed = await self._call(worker, "answer", reply=await self._reviewer(*reviewed.question))
        # The plan has passed all else. So only the reviewer, or a lack of any source to review, can fail it now.
        unasked = not self._reviews and all(commit.sources for commit in commits)
        if reviewed.violations or (reviewed.message is not None and unasked):
            cause = reviewed.violations[0].message if reviewed.violations else reviewed.message
            raise TaskFault(f"the source review did not take place: {cause}")
        return reviewed


def _tagged(message: str, anchors: Collection[str]) -> Iterator[Violation]:
    """Split a verifier's message where a bracketed tag opens a clause. Only the ledger's tags are rule ids."""
    for clause in re.split(r"[;|\n]\s*(?=\[[^\[\]\s]+\])", message):
        rules = dict.fromkeys(tag for tag in re.findall(r"\[([^\[\]]+)\]", clause) if tag in anchors)
        for rule in rules or [None]:
            yield Violation(rule, clause.strip()[:1000])
