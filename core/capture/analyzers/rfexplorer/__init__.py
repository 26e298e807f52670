"""The RF Explorer: its serial protocol, its radio boards and its driver."""
