"""Vans and cargo bikes to homes: a day of booked slots, or waves of orders as they come."""
