"""The Intel 5300 with the Linux 802.11n CSI Tool. Start at `radio`."""
