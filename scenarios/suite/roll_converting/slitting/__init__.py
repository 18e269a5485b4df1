"""Slitting wide reels into rolls: in one stage, in two, or around flaws."""
