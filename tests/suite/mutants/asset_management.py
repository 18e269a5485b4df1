from verifiers.rules.kit import document, table


def mutants(case, plan, terms):
    """A fund that starts in cash may stay there, so each candidate is a small book in the last month alone.

    The rules that only a whole portfolio can break are left to a solver that is ignorant of them.
    """
    if "carbon_pct" in terms:
        return
    shares, limit = table(case / "securities.csv"), terms["name_limit"]

    def ending(*holdings):
        return [*[{"weights": {}}] * (len(plan) - 1), {"weights": {one["ticker"]: pct for one, pct in holdings}}]

    def ranked(column):
        return sorted(shares, key=lambda share: float(share[column]))

    if "long_only" in terms:
        flags = document(case.parent.parent / "future" / case.name / "market.json")[-1]["flags"]
        yield "long-only", ending((shares[0], -0.1))
        yield from (("restricted", ending((one, 0.1))) for one in shares if one["ticker"] in flags)
        return
    calm, wild, liquid = ranked("beta")[:5], ranked("beta")[-5:], ranked("adv_m")[-20:]
    yield from (("borrow", ending((one, -0.1))) for one in shares if one["borrow"] == terms["no_borrow"])
    yield "net", ending(*((one, 0.21 * terms["net_pct"]) for one in calm))
    yield "beta", ending(*((one, 1) for one in wild), *((one, -1) for one in calm if one["borrow"] == "GC"))
    for short in (one for one in liquid if one["borrow"] == "GC"):
        yield "name", ending((liquid[-1], 1.01 * limit), (short, -limit))
        yield "liquidity", ending((ranked("adv_m")[0], limit), (short, -limit))
