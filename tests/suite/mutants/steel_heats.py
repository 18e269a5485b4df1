from itertools import product

from verifiers.rules.steel_heats_data import STOCK_SLAB_T, Book


def mutants(case, plan, terms):
    book = Book(case, terms)

    def heat(day, grade, *orders):
        room = book.slab_range(day)[1] - sum(book.orders[name].tonnes for name in orders)
        return {"day": day, "grade": grade, "orders": [*orders], "stock_slabs": max(0, int(room // STOCK_SLAB_T))}

    firm = [heat(one.last_day, one.grade, name) for name, one in book.orders.items() if one.firm]
    yield "service", {"heats": []}
    yield "once", {"heats": [*firm, firm[0]]}
    yield "ladle", {"heats": [firm[0] | {"stock_slabs": 0}, *firm[1:]]}
    yield "heats", {"heats": [*firm, *[heat(1, "STR1")] * 3]}
    others = [name for name, one in book.orders.items() if not one.firm]
    for name, grade in product(others[:40], book.grades):
        if rule := book.unfit(order := book.orders[name], grade):
            yield rule, {"heats": [*firm, heat(min(max(1, order.last_day), len(book.days)), grade, name)]}
    for name, day in product(others[:20], book.days):
        yield "late" if day > 1 else "early", {"heats": [*firm, heat(day, book.orders[name].grade, name)]}
