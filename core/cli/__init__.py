"""The command line. `dispatch.py` runs one of `commands/`, or of `gui/commands/`."""
