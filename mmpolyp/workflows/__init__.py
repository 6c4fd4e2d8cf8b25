"""Whole jobs on the stock runner: training, self-training, testing and the demo."""
