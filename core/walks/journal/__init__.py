"""The append-only files that hold a walk as it is recorded, and edits until they are saved."""
