"""The track record: how the model in use did on each walk, before anything trained on it."""
