"""The files that spectrum analyzers and their programs save."""
