"""Counts first, then scores and intervals from the counts. No torch."""
