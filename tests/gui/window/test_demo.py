from sightwalk.core.simulate.channel import LOS_EXPONENT
from sightwalk.core.simulate.scene import Placed
from sightwalk.gui.window.demo import make_campaign


def test_the_demo_fits_the_link_and_the_camera_each_from_its_own_walks(sightwalk, tmp_path):
    make_campaign(tmp_path)
    link = sightwalk("pathloss", tmp_path, "--json").json
    device = ["--library", tmp_path / "devices.library", "--device", "Analog camera"]
    camera = sightwalk("pathloss", tmp_path, *device, "--json").json

    assert len(link["files"]) == len(camera["files"]) == 3
    assert not set(link["files"]) & set(camera["files"])
    for fit, planted in [(link["los"], LOS_EXPONENT), (camera, Placed.exponent)]:
        low, high = fit["exponent_ci"]
        assert planted - 1 < low < planted < high < planted + 1
