"""Plots that the screens, the commands and the report share."""
