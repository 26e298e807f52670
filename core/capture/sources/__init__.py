"""Where packets and sweeps come from. Each source reads in a thread of its own."""
