"""`learn` and `detect` as Python calls them."""

import pytest

from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.detecting import detect
from sightwalk.core.interference.learning import learn, learn_background
from sightwalk.core.interference.library_file import save_library
from sightwalk.core.measurements import Unit, Walk, WalkInfo
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.simulate.scene import Placed
from tests.core.interference.helpers import DEVICES, clip, reference, usual_library, walk_past

CAMERA = DEVICES["analog camera"]
CLOSE_BY = Walk(30, sweeps=reference(CAMERA))


def test_what_is_learned_is_detected_and_fitted_through_a_file(tmp_path):
    library = learn_background([Walk(10, sweeps=clip()), Walk(1)]).library
    learned = learn("camera", CLOSE_BY, library)
    assert (library.names, learned.library.names, learned.warnings) == ([], ["camera"], [])
    assert "1 device and 1 background recording" in repr(learned)
    save_library(path := str(tmp_path / "site.library"), learned.library)

    info = WalkInfo(spectrum_unit=Unit.DB)
    found = detect([Walk(1), Walk(10, sweeps=clip(Placed(CAMERA, -55)), info=info)], path)
    (history,) = found.histories
    assert [device.name for device in history.present] == ["camera"]
    assert "no spectrum sweeps" in repr(found)
    fit = fit_path_loss(walk_past(CAMERA, 3), path, "camera")
    assert fit.exponent == pytest.approx(3, abs=0.6)
    for result in (learned.library, found, history, fit):
        assert len(repr(result)) < 900  # a screenful, with the table of 13 channels
        assert result.figures()
    assert "dBm" not in f"{found}{history}{history.chart().y_name}"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda library: learn("bluetooth", CLOSE_BY, library), "force=True"),
        (lambda library: detect(CLOSE_BY, library, last_layer="bluetooth"), 'method="cnn-softmax"'),
        (lambda library: detect(CLOSE_BY, library, method="best"), "Choose from sightwalk, nnls"),
        (lambda library: detect(CLOSE_BY, library, false_alarm_rate=0), "false_alarm_rate"),
        (lambda library: fit_path_loss(CLOSE_BY, library), "Name the device"),
    ],
)
def test_a_mistake_is_explained_by_its_arguments(call, cause):
    with pytest.raises(SightwalkError, match=cause) as refusal:
        call(usual_library())
    assert "--" not in str(refusal.value)
