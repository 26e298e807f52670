"""Atheros AR9300 cards with the Atheros CSI Tool's driver. Start at `radio`."""
