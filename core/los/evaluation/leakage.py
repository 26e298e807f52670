"""Recognising, by its content, a walk that a model was trained on, so that it is never scored."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightwalk.core.los.card import ModelCard, TrainedWalk
from sightwalk.core.los.data.links import packet_digests
from sightwalk.core.los.data.segments import Segment, grouped
from sightwalk.core.measurements import Gap, Packets, Walk, blocks
from sightwalk.core.walks.opening import open_walk

_SAMPLED_PACKETS = 16  # of each walk; a judgement, which keeps a card small
_BLOCK_PACKETS = 4096


def trained_walks(
    segments: Sequence[Segment], earlier: Sequence[TrainedWalk]
) -> tuple[TrainedWalk, ...]:
    """Describe these segments' walks for a card, after those of the model that it started from."""
    walks = {walk.fingerprint: walk for walk in earlier}
    for same_walk in grouped(segments, lambda segment: segment.walk):
        walk = _described(Segment.join(same_walk))
        digests = walks.get(walk.fingerprint, walk).digests + walk.digests
        walks[walk.fingerprint] = replace(walk, digests=tuple(dict.fromkeys(digests)))
    return tuple(walks.values())


def _described(whole: Segment) -> TrainedWalk:
    walk = whole.walk
    rows = whole.rows[np.linspace(0, len(whole.rows) - 1, _SAMPLED_PACKETS).astype(int)].tolist()
    sample = Packets.join([walk.packets[row : row + 1] for row in rows])
    digests = tuple(f"{digest:016x}" for digest in packet_digests(sample).tolist() if digest)
    info = walk.info
    return TrainedWalk(walk.name, walk.site, fingerprint(walk), info.simulated, digests, info.radio)


def has_seen(card: ModelCard, walk: Walk) -> bool:
    """One sampled packet is enough, so a walk is still known when it is cut or damaged."""
    if not card.walks:
        return False
    if fingerprint(walk) in {known.fingerprint for known in card.walks}:
        return True
    if any(gap.cause == Gap.DAMAGED for gap in walk.gaps) and _was_seen_undamaged(card, walk):
        return True
    sampled = np.array([int(d, 16) for known in card.walks for d in known.digests], np.uint64)
    return len(sampled) > 0 and any(
        np.isin(packet_digests(block), sampled).any()
        for block in blocks(walk.packets, _BLOCK_PACKETS)
    )


def _was_seen_undamaged(card: ModelCard, walk: Walk) -> bool:
    """Leaving damage out renumbers the packets, which is all that a card with no digests goes by.

    Where the damage lies in the fingerprint's own packets, only the name is left, and is believed.
    """
    older = [known for known in card.walks if not known.digests]
    if any((known.name, known.site) == (walk.name, walk.site) for known in older):
        return True
    if not (older and walk.path and walk.path.exists()):
        return False
    as_numbered = open_walk(walk.path, recover=False, verify=False)
    return fingerprint(as_numbered) in {known.fingerprint for known in older}


def fingerprint(walk: Walk) -> str:
    """Older cards know their walks by this alone, so the way it is worked out must never change."""
    middle = len(walk.packets) // 2
    sample = walk.packets[middle : middle + 64]
    content = [str(len(walk.packets)).encode(), sample.iq.tobytes()]
    content.append(np.nan_to_num(sample.rssi_dbm).tobytes())
    return hashlib.sha256(b"".join(content)).hexdigest()[:16]
