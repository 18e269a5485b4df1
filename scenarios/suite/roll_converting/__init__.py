"""Roll converting: slitting wide reels of paper, film and nonwoven into the rolls that customers order."""
