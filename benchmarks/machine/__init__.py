"""What the scheduler promises, measured. The machine must be idle."""
