"""The matching network, which compares a window with each device's reference recording."""
