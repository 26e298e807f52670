"""The tinySA Ultra: its serial shell, the scans that make up a sweep, and its driver."""
