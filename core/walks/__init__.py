"""Walks on disk: the journal, the walk file, edits, campaigns and exports."""
