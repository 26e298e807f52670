"""Interferers from swept spectra: signatures, NNLS and the detector."""
