import subprocess
import sys

import numpy as np
import pytest
import trio
from msgspec import structs

from benchmarks.selector.fit import logit
from benchmarks.selector.ship import demo_vectors
from orsim.client import Client, ClientFault
from orsim.ledger import Fact, Ledger
from orsim.offline import embedding
from orsim.offline.parts import MAX_PARTS, parts
from orsim.offline.vocabulary import SHOP_TALK
from orsim.refusals import LINES
from tests.orsim.ledgers import BAKERY, BRIEF, PAPER, TEXT
from tests.support import ROOT

CLIENT = Client(BAKERY, BRIEF, PAPER)
BARE = Ledger(tuple(structs.replace(fact, description="") for fact in BAKERY.facts))


@pytest.mark.parametrize("ledger", [BAKERY, BARE], ids=["described", "bare"])
@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("Can I use the whole deck?", {"fill"}),
        ("What is the objective?", {"cost"}),
        ("What format should the output be in?", {"file"}),
        ("Which algorithm should I use?", {"method"}),
        ("How long is a shift, and can almond go in with bread?", {"shift", "nuts"}),
        ("Hello! 1) How long does the oven cool? 2) What do we minimise?", {"cool", "cost"}),
        ("Who won the World Cup?", set()),
        ("???", set()),
    ],
)
async def test_what_is_asked_for_comes_first(ledger, question, best):
    exchange = await Client(ledger, BRIEF, PAPER).answer(question, [])
    assert set(exchange.selected[: len(best) or None]) == best
    assert all(TEXT[name] in exchange.reply for name in exchange.disclosed)


async def test_a_clear_question_draws_one_fact_and_a_doubtful_one_several():
    assert (await CLIENT.answer("How long does the oven cool?", [])).selected == ("cool",)
    assert {"cool", "shift"} <= set((await CLIENT.answer("Are there time limits on baking?", [])).selected)


async def test_a_stock_question_in_other_words_draws_its_usual_answer():
    assert (await CLIENT.answer("How do you want the result laid out?", [])).selected[0] == "file"


async def test_facts_with_the_same_text_are_both_found():
    twins = Ledger((*BARE.facts, Fact("f1", "Vans hold 40 crates."), Fact("f2", "Vans hold 40 crates.")))
    assert (await Client(twins, "", PAPER).answer("How many crates fit in a van?", [])).selected[:2] == ("f1", "f2")


async def test_asking_for_other_rules_gets_them_three_at_a_time_and_then_no_more():
    history = []
    for _ in range(4):
        history.append(await CLIENT.answer("Are there any other constraints?", history))
    assert [len(one.disclosed) for one in history] == [3, 1, 1, 0]
    assert {name for one in history[:2] for name in one.disclosed} == {"fill", "nuts", "cool", "shift"}
    assert history[0].reply.endswith(LINES["cap"]) and history[3].reply == LINES["unknown"]


async def test_a_follow_up_takes_up_the_question_before():
    first = await CLIENT.answer("What are the constraints?", [])
    assert len((await CLIENT.answer("Please go on.", [first])).disclosed) == 4
    assert (await CLIENT.answer("Is that a good film?", [first])).selected == ()


async def test_the_end_of_a_long_fact_is_found():
    long = Fact(
        "f1", "Deliveries follow the usual pattern. " * 90 + "Alcohol is handed only to adults who show a passport."
    )
    exchange = await Client(Ledger((*BARE.facts, long)), "", PAPER).answer("Is there an age check for wine?", [])
    assert exchange.selected[0] == "f1"


async def test_sessions_that_ask_at_once_get_one_answer_from_one_embedding():
    replies = set()
    await CLIENT.answer("How full?", [])
    before = embedding.embed.cache_info().misses

    async def ask():
        replies.add((await CLIENT.answer("How full may I pack the oven?", [])).reply)

    async with trio.open_nursery() as nursery:
        for _ in range(64):
            nursery.start_soon(ask)
    assert (len(replies), embedding.embed.cache_info().misses - before) == (1, 1)


def test_the_work_for_one_question_is_bounded():
    assert len(parts(" ".join(f"Is van {n} red, green or blue?" for n in range(500)))) == MAX_PARTS


@pytest.mark.parametrize(
    ("model", "short", "long"),
    [
        (embedding.MODELS[0], [-0.026, -0.0533, -0.0033, 0.0227], [0.0003, -0.0194, -0.0264, 0.0404]),
        (embedding.MODELS[1], [0.0133, -0.0042, -0.0053, 0.0265], [0.0418, 0.0553, 0.0513, -0.0027]),
    ],
    ids=["mpnet", "mxbai"],
)
def test_the_encoder_agrees_with_the_reference_implementation(model, short, long):
    """The figures are from transformers and PyTorch, with mean pooling."""
    encode = embedding.encoder(model)
    vans = " ".join(f"Van {n} carries crates of milk to the shop." for n in range(12))
    assert encode("How full can the kiln be?")[:4] == pytest.approx(short, abs=1e-3)
    assert encode(vans)[:4] == pytest.approx(long, abs=1e-3)


def test_a_text_with_more_tokens_than_the_models_have_positions_is_cut_short():
    assert np.linalg.norm(embedding.embed("van " * 1000)) == pytest.approx(1, abs=1e-4)


def test_the_fit_recovers_known_odds():
    rows = np.array([[1.0], [2.0]])
    assert logit([(rows, 0)] * 100 + [(rows, 1)] * 300) == (round(np.log(3), 1),)


def test_a_download_with_the_wrong_content_is_a_fault_and_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name, **how: (how["local_dir"] / name).touch())
    for _ in range(2):
        with pytest.raises(ClientFault, match="SHA-256"):
            embedding.fetch()


def test_the_demo_needs_no_model(monkeypatch):
    monkeypatch.setattr(embedding, "_folder", lambda _: pytest.fail("run python -m benchmarks.selector.ship"))
    assert len(demo_vectors()) > 500


def test_a_shipped_vector_is_what_the_models_give(monkeypatch):
    text = SHOP_TALK[0]
    assert embedding.key(text) in embedding._shipped()
    shipped = embedding.embed(text)
    monkeypatch.setattr(embedding, "_shipped", dict)
    assert shipped == pytest.approx(embedding.embed.__wrapped__(text), abs=1e-4)


def test_nothing_heavy_loads_before_a_question():
    script = "import sys, orsim.client; sys.exit('numpy' in sys.modules or 'tokenizers' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
