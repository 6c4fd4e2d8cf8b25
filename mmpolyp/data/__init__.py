"""Files to arrays, with no torch: layouts, labels, splits and checks."""
