"""Which models share a record.

A model that has just learned from the newest walk has been tested on nothing. What it can show is
how its forebears did: the same network, trained on fewer of the same walks.
"""

import hashlib
from datetime import UTC

from sightwalk.core.los.card import ModelCard
from sightwalk.core.walks.campaign.record_file import ModelTag

_SAMPLED_WALKS = 16  # a judgement, which keeps the record small


def tag_of(card: ModelCard) -> ModelTag:
    """Go by what copying, renaming and masking a model leave as it is."""
    walks = sorted(walk.fingerprint for walk in card.walks)
    created = card.created_utc.astimezone(UTC).isoformat(timespec="seconds")
    content = f"{card.architecture} {card.rule.packets} {card.seed} {created} {' '.join(walks)}"
    digest = hashlib.sha256(content.encode()).hexdigest()[:16]
    sample = tuple(walks[:_SAMPLED_WALKS])
    return ModelTag(digest, card.architecture, card.rule.packets, created, len(walks), sample)


def lineage(card: ModelCard, among: set[ModelTag]) -> set[ModelTag]:
    """Give the model itself, and each like it and no newer, most of whose walks it learned too.

    The starter has no walks, so it is nobody's forebear: its record says nothing of a trained one.
    """
    own, learned = tag_of(card), {walk.fingerprint for walk in card.walks}

    def is_forebear(other: ModelTag) -> bool:
        alike = (other.architecture, other.window) == (own.architecture, own.window)
        shared = len(learned.intersection(other.sample))
        return alike and other.created_utc <= own.created_utc and 2 * shared > len(other.sample)

    return {own, *filter(is_forebear, among)}
