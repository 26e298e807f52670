"""A walk in progress, without Qt: what the technician enters, and what is analysed meanwhile."""
