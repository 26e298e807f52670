"""The inside of the default detector: MAP-EM on Poisson counts, with a log-sum penalty."""
