"""A walk in progress, without Qt: what the technician enters, and what is analysed meanwhile."""

HISTORY_S = 30.0  # how far back the Live screen shows; a judgement
