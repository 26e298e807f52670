"""The report's opening page: a client's questions, each answered with its grounds."""
