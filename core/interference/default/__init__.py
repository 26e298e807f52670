"""The inside of the default detector: MAP-EM on Poisson counts, with a log-sum penalty.

The steps, in order: template, components, bank_builder, mixture, presence, decomposition.
Constants that name no source, here and in hits.py, are judgements tuned on simulated sweeps.
"""
