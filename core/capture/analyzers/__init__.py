"""Analyzer drivers. Each is given the bytes that came and the time, and says what to send."""
