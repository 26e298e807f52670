"""NumPy and MATLAB files: Sightwalk's own exports, and CSI that other programs saved."""
