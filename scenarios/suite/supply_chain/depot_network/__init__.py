"""Which depots a medicines wholesaler keeps, takes or extends, and whom each supplies."""
