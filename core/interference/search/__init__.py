"""Picks out of a window the sources that cannot be Wi-Fi, with no signature to go by.

A swept analyzer cuts Wi-Fi's bursts into scattered hits, so its outline seldom shows. What holds at
any width and load is that it lies in its own bands, pauses, keeps no rhythm, and hits about equally
often over 16 MHz or more. Each search looks for what breaks one of those, and takes its samples.
"""
