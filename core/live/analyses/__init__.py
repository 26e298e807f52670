"""The models that run on the newest measurements, in worker threads."""
