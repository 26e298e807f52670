"""Broadcom chips with the Nexmon CSI firmware: Raspberry Pi, Nexus, ASUS. Start at `radio`."""
