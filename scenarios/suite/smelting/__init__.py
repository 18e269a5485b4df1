"""Smelting: which lots go into each batch of a copper smelter, an aluminium remelter and a steel plant."""
