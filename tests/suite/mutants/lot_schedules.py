from itertools import combinations, product

from verifiers.rules.lot_schedules_data import read_floor


def mutants(case, plan, terms):
    floor, steps, sent = read_floor(case, terms), plan["steps"], plan["sent_out"]

    def changed(step, **changes):
        return plan | {"steps": [one | changes if one is step else one for one in steps]}

    yield "service", plan | {"steps": steps[1:]}
    for name in floor.lots.keys() - floor.live:
        yield "held", plan | {"steps": [*steps, steps[0] | {"lot": name}]}
    if floor.most_sent:
        last = max(step["start"] for step in steps) + 1000
        fetched = [
            {"lot": name, "step": step.name, "machine": next(iter(step.hours)), "start": last + 100 * (9 * n + at)}
            for n, name in enumerate(sent)
            for at, step in enumerate(floor.lots[name].steps)
        ]
        for names, rule in product(combinations(floor.live, 2), ("stays", "outside-limit")):
            yield rule, {"steps": [one for one in steps + fetched if one["lot"] not in names], "sent_out": [*names]}
    for step, machine in product(steps, floor.machines):
        yield "machine", changed(step, machine=machine)
        late = [one | {"start": one["start"] + 1680} if one["lot"] == step["lot"] else one for one in steps]
        late[steps.index(step)] |= {"machine": machine}
        for rule in "certified", "one-machine", "staged":
            yield rule, plan | {"steps": late}
    timing = "order", "wait", "window", "overlap", "changeover", "maintenance", "staffed", "tooling", "utilities"
    for shift, step, rule in product([-1, 1, -3, 3, -7, 7, 168, -24], steps, (*timing, "upload")):
        yield rule, changed(step, start=max(0, step["start"] + shift))
