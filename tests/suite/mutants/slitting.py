from itertools import product

from verifiers.rules.slitting_data import Shop


def mutants(case, plan, terms):
    shop, runs = Shop(case, terms), plan["runs"]
    for index, run in enumerate(runs):
        others = runs[:index] + runs[index + 1 :]

        def instead(*changes, run=run, others=others):
            return {"runs": others + [run | change for change in changes]}

        yield "service", instead()
        yield "intermediates", instead({"cuts": [cut for cut in run["cuts"] if str(cut) not in shop.intermediates]})
        for rule, stock in product(("width", "food", "origin", "optical", "profile", "stock"), shop.stock):
            yield rule, instead({"stock": stock})
        if shop.flawed:
            for rule, cut, shift in product(("overlap", "flaw"), run["cuts"], (-10, 10)):
                moved = [one | {"from_mm": one["from_mm"] + shift} if one is cut else one for one in run["cuts"]]
                yield rule, instead({"cuts": moved})
            continue
        yield "overrun", instead({}, {})
        for stock in shop.stock:
            yield "narrow", instead({"stock": stock})
            for size in shop.intermediates:
                yield "run-length", instead({}, {"stock": stock, "reels": terms["max_reels"] + 1, "cuts": [size]})
