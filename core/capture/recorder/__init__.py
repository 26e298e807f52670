"""From the sources to the journal. It runs in the capture process, or in `sightwalk record`."""
