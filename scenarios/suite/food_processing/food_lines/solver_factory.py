"""Puts a week and a plan into the form that the search holds, and takes a plan out of it."""

from collections.abc import Iterator
from math import inf

import numpy as np

from scenarios.suite.food_processing.food_lines.solver_costing import keep, timed
from scenarios.suite.food_processing.food_lines.solver_edits import opened, shift
from scenarios.suite.food_processing.food_lines.solver_state import (
    HURRIED,
    LOT,
    NEVER_SHORT,
    NONE,
    SHORTED,
    STRICT,
    UNCHANGED,
    WASH_FIRST,
    Block,
    Change,
    Fit,
    Job,
    Line,
    Product,
    Rules,
    State,
    Tally,
    can_pick,
)
from scenarios.suite.inside.search import indexed, records
from verifiers.rules.food_lines_data import (
    DAY,
    Order,
    Week,
    batch_limit,
    changeover,
    nightly_stop,
    soil,
    suits,
    swab_fee,
    taints,
)
from verifiers.rules.kit import Plan, Row, Terms


class Factory:
    """Every order begins shorted. `premium` is added to the cost of that."""

    def __init__(self, week: Week, premium: float = 0) -> None:
        self.week, self.lines, self.products = week, list(week.lines), list(week.products)
        live = {name: order for name, order in week.orders.items() if name not in week.void}
        self.names = sorted(live, key=lambda name: (self.products.index(live[name].product), live[name].due))
        self.lots = dict[str, int]()
        jobs, blocks = [self._job(live[name], premium) for name in self.names], [*map(self._handed, self.lines)]
        products = [self._product(name, jobs, blocks) for name in self.products]
        sequences = np.zeros((2 * len(self.lines), len(jobs) + 2), dtype=np.int64)
        sequences[:, 0] = 2 * [*range(len(self.lines))]
        rows = week.products.values()
        self.state = State(
            jobs=records(jobs),
            blocks=records(blocks + [Block() for _ in range(len(jobs) + 1)]),
            lines=records([Line() for _ in self.lines]),
            products=records(products),
            fits=records([self._fit(line, product) for line in self.lines for product in self.products]),
            changes=records([_change(before, after, week.terms) for before in rows for after in rows]),
            rules=records([_rules(week.terms, jobs)])[0],
            tally=records([Tally(shorts=sum(job.short for job in jobs), spare=len(blocks))])[0],
            sequences=indexed(sequences),
            shifts=indexed(np.zeros((4 * len(jobs) + 50, 3), dtype=np.int64)),
        )

    def follow(self, plan: Plan) -> None:
        """Takes up a plan's sequences and picks, though they may break a limit."""
        state, waiting = self.state, {name: at for at, name in enumerate(self.names)}
        for pick in plan.get("picked", []):
            if pick["order"] in waiting and pick["lot"] in self.lots:
                at, lot = waiting.pop(pick["order"]), self.lots[pick["lot"]]
                if state.jobs[at].product == state.blocks[lot].product and can_pick(state, at, lot):
                    shift(state, at, lot, at)
        for run in sorted(plan["runs"], key=lambda run: run["start"]):
            line = self.lines.index(run["line"])
            length = state.lines[line].length
            goes_on = length > 1 and not state.rules.batches and not run.get("wash")
            block = state.sequences[line][length - 1] if goes_on else NONE
            for at in [waiting.pop(name) for name in run["orders"] if name in waiting]:
                if block == NONE or state.blocks[block].product != state.jobs[at].product:
                    block = opened(state, line, state.lines[line].length, state.jobs[at].product)
                    state.blocks[block].mark = WASH_FIRST if run.get("wash") else HURRIED
                shift(state, at, block, UNCHANGED)
        keep(state)

    def plan(self) -> Plan:
        blocks = self.state.blocks
        picked = [
            {"order": self.names[at], "lot": lot} for lot in self.lots for at in self._jobs(blocks[self.lots[lot]])
        ]
        return {"runs": [run for line in range(len(self.lines)) for run in self._runs(line)], "picked": picked}

    def _runs(self, line: int) -> list[Plan]:
        state, runs = self.state, list[Plan]()
        for index in state.sequences[line][1 : state.lines[line].length]:
            block = state.blocks[index]
            if block.held_back:
                runs[-1]["start"] += float(block.held_back)
            if state.rules.batches:
                made = [(block.start, [*self._jobs(block)])]
            else:
                timed(state, block, block.start)
                made = [(state.jobs[at].start, [at]) for at in self._jobs(block)]
            for count, (start, jobs) in enumerate(made):
                wash, orders = bool(block.washed and not count), [self.names[at] for at in jobs]
                runs.append({"line": self.lines[line], "wash": wash, "orders": orders, "start": float(start)})
        return [run | {"start": round(run["start"], 4)} for run in runs]

    def _jobs(self, block: Block) -> Iterator[int]:
        at = block.first
        while at != NONE:
            yield at
            at = self.state.jobs[at].next

    def _job(self, order: Order, premium: float) -> Job:
        terms, (stop_from, stop_lasts) = self.week.terms, nightly_stop(self.week.terms)
        latest = latest_end(order, terms)
        if (stopped := (latest - stop_from) % DAY) <= stop_lasts:  # No run ends in the nightly stop.
            latest -= stopped
        return Job(
            product=self.products.index(order.product),
            quantity=order.quantity,
            ready=order.base_ready,
            fresh=order.fresh_from,
            latest=latest,
            due=order.due,
            fine=order.fine_per_min,
            short=premium + short_cost(order, terms),
            scarce=order.scarce,
            drafted=self.lines.index(order.drafted_line) if order.drafted_line else NONE,
        )

    def _handed(self, line: str) -> Block:
        given = self.week.handover[line]
        last, free_at = self.products.index(given["last_product"]), self.week.minute(given["free_at"])
        return Block(self.lines.index(line), product=last, quantity=inf, end=free_at, dirt=float(given.get("soil", 0)))

    def _product(self, name: str, jobs: list[Job], blocks: list[Block]) -> Product:
        """Adds to `blocks` that of its shorted orders, and those of its lots."""
        product, shorted = self.products.index(name), len(blocks)
        own = [at for at, job in enumerate(jobs) if job.product == product]
        for at, after in zip(own, [*own[1:], NONE], strict=False):
            jobs[at].block, jobs[at].next = shorted, after
        first, quantity = min(own, default=NONE), sum(jobs[at].quantity for at in own)
        blocks.append(Block(SHORTED, product=product, first=first, quantity=quantity))
        for label, lot in self.week.lots.items():
            if lot.product == name and not lot.held:
                self.lots[label] = len(blocks)
                blocks.append(Block(LOT, product=product, room=lot.cases, end=lot.made))
        return Product(first, len(own), shorted, len(blocks) - shorted - 1)

    def _fit(self, line: str, product: str) -> Fit:
        week, row, recipe = self.week, self.week.lines[line], self.week.products[product]
        terms, minutes = week.terms, week.run_minutes(line, product, 1)
        if not suits(row, recipe, terms):
            return Fit(minutes, 0, 0, STRICT)
        added = soil(recipe, minutes, terms)
        room = batch_limit(row, recipe, terms) if "in_batches" in terms else terms.get("soil_limit", inf) / added
        return Fit(minutes, added, room, float(row.get("batch_cost", 0)))


def latest_end(order: Order, terms: Terms) -> float:
    return min(order.base_expires, inf if "late_allowed" in terms else order.due)


def short_cost(order: Order, terms: Terms) -> float:
    return NEVER_SHORT if order.protected or order.promised or terms["service_pct"] == 100 else order.short_cost


def _change(before: Row, after: Row, terms: Terms) -> Change:
    rinse, wash = changeover(before, after, False, terms), changeover(before, after, True, terms)
    tainted, swab, rate = taints(before, after, terms), swab_fee(before, after, terms), terms.get("changeover_rate", 0)
    return Change(rinse, wash, tainted, swab, min(rate * wash, inf if tainted else rate * rinse + swab))


def _rules(terms: Terms, jobs: list[Job]) -> Rules:
    stop_from, stop_lasts = nightly_stop(terms)
    return Rules(
        batches="in_batches" in terms,
        rate=terms.get("changeover_rate", 0),
        move_fee=terms.get("move_fee", 0),
        soil_limit=terms.get("soil_limit", inf),
        scarce_limit=terms.get("scarce_limit", inf),
        stop_from=stop_from,
        stop_lasts=stop_lasts,
        caustic_min=terms.get("caustic_min", 0),
        reheat_min=terms.get("reheat_min", 0),
        strainer_rinses=terms.get("strainer_rinses", inf),
        strainer_min=terms.get("strainer_min", 0),
        tide_litres=terms.get("tide_litres", inf),
        sieve_fee=terms.get("sieve_fee", 0),
        minute_step=10 if "in_batches" in terms else 3,
        soil_step=0.03 * terms.get("soil_limit", 0),
        room_step=0.1 * sum(job.quantity for job in jobs) / len(jobs),
    )
