"""Simulated channels and emitters, and stand-ins that speak each wire protocol."""
