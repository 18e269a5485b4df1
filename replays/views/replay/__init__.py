"""One session, step by step. `steps` cuts its events into steps, `cards` words them, and the rest show them."""
