"""Looking after a folder of walks: naming, annotating, deleting and handing over."""
