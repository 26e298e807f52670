"""The radios that measure CSI. Each has a folder, and one line in `registry`."""
