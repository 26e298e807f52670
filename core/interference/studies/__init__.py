"""The seven comparisons of the thesis, on any labelled set of sweeps."""
