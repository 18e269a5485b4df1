from verifiers.rules.night_vans_data import Night


def mutants(case, plan, terms):
    night, routes = Night(case, terms), plan["routes"]
    called = [stop["station"] for route in routes for stop in route["stops"]]

    def idle_call(name, vehicle="VAN", load=0):
        return {"vehicle": vehicle, "load": load, "stops": [{"station": name, "change": 0}]}

    yield "service", {"routes": []}
    yield "once", {"routes": [*routes, idle_call(called[0])]}
    others = [name for name, station in night.stations.items() if name not in called and not station.closed]
    yield "fleet", {"routes": [*routes, *map(idle_call, others)]}
    for name in night.stations:
        yield "closed", {"routes": [*routes, idle_call(name)]}
        yield "trailer", {"routes": [*routes, idle_call(name, "VAN+T")]}
        yield "spares", {"routes": [*routes, idle_call(name, load=terms["spare_bikes"] + 1)]}
        yield "load", {"routes": [*routes, idle_call(name, load=99)]}
    for route in routes:
        rest = [one for one in routes if one is not route]
        for count in range(1, len(others)):
            extra = [{"station": name, "change": 0} for name in others[:count]]
            yield "shift", {"routes": [*rest, route | {"stops": route["stops"] + extra}]}
            yield "quiet", {"routes": [*rest, route | {"stops": extra + route["stops"]}]}
