"""Stand-ins that play a walk in the wire protocol of each instrument, with its quirks."""
