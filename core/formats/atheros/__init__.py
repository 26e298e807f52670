"""The record of the Atheros CSI Tool, on the wire and in logs."""
