"""The list of walks, and what can be done with a campaign."""
