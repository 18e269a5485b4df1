"""How often a store orders from each supplier, and the level up to which it orders each spare part."""
