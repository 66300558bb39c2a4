"""The scorecard, the comparison, the calibration and the exports, as plain data."""
