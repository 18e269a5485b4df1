"""Where a run and its sessions stand, as folds over their events. Every projection starts from these."""
