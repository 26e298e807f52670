"""Scoring a campaign's new walks into its track record."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sightwalk.core.errors import SightwalkError
from sightwalk.core.los.card import model_of
from sightwalk.core.los.evaluation.leakage import has_seen
from sightwalk.core.los.model import Model, ModelSource, load_model
from sightwalk.core.los.record.lineage import tag_of
from sightwalk.core.los.record.standing import CampaignRecord, TrackRecord, radio_of
from sightwalk.core.los.scoring import scored_pieces
from sightwalk.core.measurements import Walk
from sightwalk.core.measurements.identity import identify
from sightwalk.core.storage import remove_drafts
from sightwalk.core.system.files import sole_writer
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign.record_file import (
    ScoredWalk,
    read_scored_walks,
    write_scored_walks,
)
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.catalogue.listing import Catalogue
from sightwalk.core.walks.opening import Selection, open_walks
from sightwalk.core.walks.paths import RECORD_FILE, expanded

_ROWS_PER_WINDOW = 2  # a judgement: more would only repeat these, and ten hours take 2 MB


def track_record(
    campaign: Path | str, model: ModelSource | None = None, *, keep: bool = False
) -> TrackRecord:
    """Give the record of a model, by default the campaign's, on the radio that it last met.

    Walks that are not yet in it are scored now, unless the model has seen them. Only with `keep`
    are they stored, which lets them count for a model that is then trained on them.
    """
    (path := expanded(campaign)).stat()
    opened = Campaign.of(path)
    model = load_model(model or model_of(opened))
    record = update_record(opened.folder, model, keep=keep)
    latest = next(iter(record.of_model(model.card)), TrackRecord(model.card))
    return replace(latest, inputs=Inputs(used=tuple(trial.file for trial in latest.trials)))


def update_record(
    folder: Path, model: ModelSource, *, keep: bool = True, opened: Selection | None = None
) -> CampaignRecord:
    """Score each labelled walk that the model's lineage has not met. Do so before training.

    `opened` is the folder's selection, if the caller has it already.
    """
    model, listing = load_model(model), opened.listing if opened else Catalogue().list([folder])
    scored, new = read_scored_walks(folder), []
    if paths := CampaignRecord(scored, listing).unscored(model.card):
        walks = open_walks(opened or paths).each(
            lambda w: _scored(model, w) if w.path in paths else None
        )
        found = {walk.path: each for walk, each in walks if each}
        new = [found[path] for path in paths if path in found]
    if not (new and keep):
        return CampaignRecord([*scored, *new], listing)
    with sole_writer(folder / RECORD_FILE):
        remove_drafts(folder / RECORD_FILE)
        scored = read_scored_walks(folder)  # another process may have added to it meanwhile
        stored = set(map(_key, scored))
        scored += [each for each in new if _key(each) not in stored]
        write_scored_walks(folder, scored)
    return CampaignRecord(scored, listing)


def _scored(model: Model, walk: Walk) -> ScoredWalk:
    """Labels play no part, so the record follows any later correction of them."""
    windows, transmitter = [np.empty((0, 3))], walk.info.transmitter or 0
    hop = max(1, model.card.rule.packets // _ROWS_PER_WINDOW)
    with suppress(SightwalkError):  # noted with no windows, it is not tried again
        if not has_seen(model.card, walk):
            for piece, found in scored_pieces(model, walk, hop):
                start_s = piece.time_s[::hop][: len(found)]
                windows.append(np.column_stack([start_s, found.time_s, found.margin]))
                transmitter = transmitter or int(piece.read(csi=False).header["transmitter"][0])
    rows = np.concatenate(windows, dtype=np.float32)
    return ScoredWalk(identify(walk), tag_of(model.card), radio_of(walk), transmitter, rows)


def _key(scored: ScoredWalk) -> object:
    identity = scored.identity
    return identity.id, *identity.fingerprints.values(), scored.model, scored.transmitter
