import pytest

from tests.suite.evidence.past import Past, assert_explained
from verifiers.rules.kit import keyed

stated_or_denied = pytest.mark.parametrize("stated", [True, False])


@stated_or_denied
def test_the_runs_and_pay_show_the_steep_drops_and_the_hard_runs(stated):
    past = Past("bike-daytime-trikes", "way_round_km", stated)
    term, lanes, runs = past.terms.get, keyed(past.rows("cycle_km.csv"), "from"), past.rows("history/work.csv")
    heights = {one["station"]: one["height_m"] for one in past.rows("stations.csv")}
    longer = [round(run["km"] - lanes[run["from"]][run["to"]], 2) for run in runs]
    slopes = [(heights[run["from"]] - heights[run["to"]]) / lanes[run["from"]][run["to"]] for run in runs]
    assert_explained(longer, [slope > term("steep_m_per_km", 999) for slope in slopes], stated)
    pay = keyed(past.rows("history/pay.csv"), "run")
    extra = [round(pay[run["run"]]["paid"] - term("run_cost") - term("run_km_cost") * run["km"]) for run in runs]
    assert_explained(extra, [round(run["bikes"] * run["km"], 2) > term("hard_bike_km") for run in runs])


@stated_or_denied
def test_the_crew_sheets_show_the_restacking_and_the_call_backs(stated):
    past = Past("bike-district-crews", "restack_lifts", stated)
    term, nights, sites = (
        past.terms.get,
        past.grouped("history/work.csv", "night"),
        keyed(past.rows("stations.csv"), "station"),
    )
    more, mixed, extra, again = [], [], [], []
    for sheet in past.rows("history/crew_sheets.csv"):
        changes = {one["station"]: one["change"] for one in nights[sheet["night"]] if one["crew"] == sheet["crew"]}
        more.append(
            sheet["lifts"]
            - sum(abs(by) * (1 + (sites[at]["site"] == term("steps_site"))) for at, by in changes.items())
        )
        mixed.append(stated and min(changes.values()) < 0 < max(changes.values()))
        extra.append(sheet["invoiced"] - term("crew_fee") - term("call_cost") * len(changes))
        again.append(any(one["station"] in changes for one in nights[sheet["night"] - 1]))
    assert_explained(more, mixed, stated)
    assert_explained(extra, again)


@stated_or_denied
def test_last_years_work_shows_the_barriers_and_the_call_backs(stated):
    past = Past("bike-festival-week", "barrier_bikes", stated)
    days, short, opened, extra, again = past.grouped("history/work.csv", "day"), [], [], [], []
    for day in sorted(days):
        calls, valets = ([one for one in days[day] if one["work"] == work] for work in ("lorry", "valet"))
        before = {(one["work"], one["station"]) for one in days[day - 1] if one["change"] != 0}
        short.append(past.terms["lorry_bikes"] - sum(abs(call["change"]) for call in calls))
        opened.append(stated and any(("valet", one["station"]) not in before for one in valets))
        extra += [call["invoiced"] - past.terms["call_cost"] for call in calls if call["change"]]
        again += [("lorry", call["station"]) in before for call in calls if call["change"]]
    assert_explained(short, opened, stated)
    assert_explained(extra, again)
