"""What release 0.1.0 wrote still holds."""

import shutil

from msgspec import structs

from orsim.audit import reply_flaws
from orsim.controller import Decision
from orsim.exchange import Exchange
from orsim.grounding import VERSION
from tests.orsim.ledgers import BAKERY, BRIEF
from tests.support import SHARED, needs_shared
from verifiers.verifier import digest_of


def test_a_ledger_keeps_its_digest_until_it_uses_a_new_field():
    assert digest_of(BAKERY.for_digest(), {}).startswith("c3409b8b57ec3e15")
    first = structs.replace(BAKERY.facts[0], questions=("Is every tray baked?",))
    assert structs.replace(BAKERY, facts=(first, *BAKERY.facts[1:])).for_digest() != BAKERY.for_digest()


def test_a_reply_is_audited_by_the_check_that_it_was_made_under():
    old = Exchange("How full?", ("fill",), ("fill",), (), "Never cover more than 85 percent of deck_area.")
    assert not reply_flaws(old, Decision(("fill",), ()), BAKERY, BRIEF)
    assert reply_flaws(structs.replace(old, check=VERSION), Decision(("fill",), ()), BAKERY, BRIEF)


@needs_shared
def test_a_real_models_session_passes_the_audit(arena, tmp_path):
    audit = arena.json("audit", shutil.copy(SHARED / "blind-plays/grocery-store-runs.db", tmp_path))
    assert audit["ok"] and any(not question["selected"] for question in audit["questions"])
