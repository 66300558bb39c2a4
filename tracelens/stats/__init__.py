"""Pure arithmetic. Intervals are 95%, and fail is the positive class."""
