"""When agents ask, why they fail, and how sure the scores are. docs/analyses.md gives the definitions."""

from replays.analysis.session import analyze_session
from replays.analysis.whole import analyze

__all__ = ["analyze", "analyze_session"]
