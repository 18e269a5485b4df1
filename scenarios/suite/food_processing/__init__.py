"""Food processing: soup kettles, yoghurt fillers and ready-meal lines, taken over in mid-production."""
