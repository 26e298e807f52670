"""What is kept of a device, and the statistics that are read from it. None of it needs scipy."""
