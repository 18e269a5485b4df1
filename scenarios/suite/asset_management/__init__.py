"""Asset management: monthly rebalancing of equity funds, on a simulated market."""
