"""Instruments, the recorder, and the process that holds them. Never imports torch."""
