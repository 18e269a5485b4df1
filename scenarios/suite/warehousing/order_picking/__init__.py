"""Orders batched for picking: onto routed trolleys, onto carts against van departures, or into waves."""
