"""Bytes and text to measurements, and back. No ports, clocks or sleeps."""
