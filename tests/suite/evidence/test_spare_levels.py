"""A store's invoices and receipts, replayed by one who knows only the standard rules."""

from datetime import date

from scenarios.authoring.new import write_folder
from scenarios.suite.catalog import recipes
from scenarios.suite.draft import draft
from tests.suite.evidence.past import assert_explained
from verifiers.rules.kit import table
from verifiers.rules.spare_levels_data import Store


def test_valuable_consignments_cost_more_and_bulky_ones_wait(tmp_path):
    made = draft(recipes("supply-spares-policy")[0], "full", 0)
    write_folder(tmp_path / "task", made.data)
    case, term = tmp_path / "task/cases/leeds", made.manifest["terms"].get
    store, invoices, receipts = (
        Store(case, made.manifest["terms"]),
        table(case / "invoices.csv"),
        table(case / "receipts.csv"),
    )
    carriage, bulky = {}, {}
    for name, row in store.suppliers.items():
        carriage[name] = term("carriage_pounds" if row["origin"] == "UK" else "import_pounds")
        litres = (store.mean * store.litres)[store.supplier == name].sum()
        bulky[name] = litres * int(row["present_cycle"]) > term("yard_litres")
    extras = [int(row["invoiced"]) - int(row["goods"]) - carriage[row["supplier"]] for row in invoices]
    assert_explained(extras, [int(row["goods"]) > term("secure_value") for row in invoices])

    def days_unexplained(row):
        inspected = store.parts[row["part"]]["family"] == term("inspected_family")
        days = (date.fromisoformat(row["shelved"]) - date.fromisoformat(row["received"])).days
        return days - 7 * inspected * term("inspection_weeks", 0)

    assert_explained(map(days_unexplained, receipts), [bulky[row["supplier"]] for row in receipts])
