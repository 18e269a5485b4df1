"""Supply chain: where depots stand, how freight reaches the plants, and how much stock to hold."""
