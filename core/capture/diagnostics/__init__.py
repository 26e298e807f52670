"""What is plugged in, and whether it is fit to record with."""
