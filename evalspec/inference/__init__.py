"""Units, resampling, intervals, tests and multiplicity."""
