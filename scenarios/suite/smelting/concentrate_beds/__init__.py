"""Copper concentrates pooled in beds, which overlap in feeding a flash furnace."""
