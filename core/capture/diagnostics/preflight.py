"""Checks before a walk, on real decoded measurements and a real write."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from sightwalk.core.capture.analyzers.driver import TOO_SLOW_TO_WALK_S
from sightwalk.core.capture.health import (
    MIN_SWEEPS,
    Health,
    StreamHealth,
    StreamState,
    seconds_left,
)
from sightwalk.core.measurements import Packets, Sweeps, format_address
from sightwalk.core.measurements.channels import wifi_channel
from sightwalk.core.radios.radio import Check
from sightwalk.core.radios.registry import radio_named
from sightwalk.core.walks.assessment import Reception

# The limits for passing are judgements. docs/hardware.md lists them.
RIVAL_SHARE = 0.25  # of our transmitter's CSI, which another may send
MAX_REJECT_SHARE = 0.1  # of the packets; over this, damage on the way explains their loss
NARROW_SHARE = 0.6  # of its tones; a frame of half the receiver's width fills under half
MIN_FALLING_SHARE = 0.05  # noise alone makes nearly half of all levels fall from sweep to sweep
HALF_CHANNEL_HZ = 8.75e6  # to the outermost tone of 20 MHz
MIN_DISK_S = 3600.0
MIN_FREE_BYTES = 200 * 2**20
TEST_WRITE_BYTES = 2**20


def run_checks(
    health: Health,
    packets: Packets,
    sweeps: Sweeps,
    folder: Path | None,
    channel: int | None = None,
) -> list[Check]:
    """Check the last few seconds of each stream in use, and the campaign's folder and channel."""
    checks = []
    if health.csi.state is health.spectrum.state is StreamState.OFF:
        checks.append(Check("Instruments", False, "None is connected.", "Connect one."))
    if health.csi.state is not StreamState.OFF:
        checks += check_radio(packets, health.csi, channel)
    if health.spectrum.state is not StreamState.OFF:
        checks.append(check_connection("Analyzer", health.spectrum))
        if checks[-1].passed:
            checks += [check_range(sweeps, packets), check_not_max_hold(sweeps, health.spectrum)]
    if folder:
        checks.append(check_write(folder))
        if checks[-1].passed:
            checks.append(check_disk(folder, health.storage.bytes_per_s))
    return checks


def check_radio(packets: Packets, health: StreamHealth, channel: int | None) -> list[Check]:
    radio = radio_named(health.radio)
    connection = check_connection(radio.noun.capitalize(), health)
    if not connection.passed:
        return [connection]
    rate, own = check_rate(packets, health), radio.checks(packets, health.details)
    if not rate.passed and (cause := next((check for check in own if not check.passed), None)):
        rate = replace(rate, fix=f"See {cause.name}, below.")
    checks = [
        connection,
        rate,
        *own,
        check_transmitter(packets, health),
        check_csi(packets, health),
    ]
    if channel and (heard_mhz := _channel_mhz(packets)):
        checks.append(check_channel(heard_mhz, channel, radio.noun))
    return checks


def check_connection(name: str, health: StreamHealth) -> Check:
    if health.state is StreamState.LIVE:
        slow = " Stand still for each sweep." if health.sweep_s > TOO_SLOW_TO_WALK_S else ""
        description = ", ".join(filter(None, [health.instrument, health.pace]))
        return Check(name, True, f"{description}.{slow}")
    fix = health.message or "Wait a moment, and check again."
    return Check(name, False, f"{health.state.capitalize()}.", fix)


def check_rate(packets: Packets, health: StreamHealth) -> Check:
    reception = Reception.of(packets, health.rate_hz)
    numbered = reception.lost or (packets.header["sequence"] >= 0).any() or not len(packets)
    loss = f"{reception.loss:.0%} lost" if numbered else "not numbered, so losses do not show"
    finding = f"{reception.rate_hz:,.0f} packets/s, {loss}."
    advice = radio_named(health.radio).advice
    fix = advice.slow if reception.slow else advice.lossy if reception.lossy else ""
    if fix and health.rejects > MAX_REJECT_SHARE * health.received:
        fix = f"{health.rejects:,} came damaged. Check the cable between the radio and the laptop."
    return Check("Packet rate", not (reception.slow or reception.lossy), finding, fix)


def check_transmitter(packets: Packets, health: StreamHealth) -> Check:
    measured = packets.header["transmitter"][packets.has_csi]
    ours = int((measured == (health.transmitter or 0)).sum())
    finding = format_address(health.transmitter) if health.transmitter else "One, with no address"
    rivals, counts = np.unique(measured[measured != (health.transmitter or 0)], return_counts=True)
    if not len(rivals) or counts.max() <= RIVAL_SHARE * ours:
        return Check("Transmitter", True, f"{finding}.")
    finding += f"; {format_address(rivals[counts.argmax()])} is heard too."
    fix = "" if health.transmitter_chosen else "Choose the transmitter that is yours."
    return Check("Transmitter", not fix, finding, fix)


def check_csi(packets: Packets, health: StreamHealth) -> Check:
    reception, measured = Reception.of(packets), packets[packets.usable & packets.has_csi]
    share, advice = reception.csi_share, radio_named(health.radio).advice
    if reception.short_of_csi:
        return Check("CSI", False, f"Only {share:.0%} of packets carry CSI.", advice.no_csi)
    if not np.ptp(measured.measured_iq, axis=0).any():
        return Check("CSI", False, "Every packet has the same CSI.", advice.same_csi)
    tones, rx, streams = measured.shape.max(axis=0).tolist()
    finding = f"{tones} tones, {rx}x{streams}, in {share:.0%} of packets."
    if (filled := np.median(measured.measured.sum(axis=1) / measured.shape[:, 0])) < NARROW_SHARE:
        finding += f" Most frames are narrower, and fill {filled:.0%} of the tones."
    if np.isnan(measured.rssi_dbm).all():
        finding += " They have no RSSI, so this walk will give no path loss of the link."
    return Check("CSI", True, finding)


def check_channel(heard_mhz: int, planned: int, noun: str) -> Check:
    heard = wifi_channel(heard_mhz)
    finding = f"{heard.number} ({heard_mhz} MHz)" if heard else f"{heard_mhz} MHz"
    if heard and heard.number == planned:
        return Check("Channel", True, f"{finding}, as the campaign says.")
    finding = f"The {noun} is on {finding}, and the campaign on {planned}."
    fix = f"Put both radios on channel {planned}, or correct the campaign's details."
    return Check("Channel", False, finding, fix)


def check_range(sweeps: Sweeps, packets: Packets) -> Check:
    if not len(sweeps):
        return Check("Sweep range", False, "No sweeps yet.", "Wait a moment, and check again.")
    low_hz, high_hz = sweeps.frequency_hz[[0, -1]]
    finding = f"{low_hz / 1e6:.1f} to {high_hz / 1e6:.1f} MHz, {len(sweeps.frequency_hz)} points"
    if not (channel_mhz := _channel_mhz(packets)):
        return Check("Sweep range", True, f"{finding}.")
    if low_hz + HALF_CHANNEL_HZ <= channel_mhz * 1e6 <= high_hz - HALF_CHANNEL_HZ:
        return Check("Sweep range", True, f"{finding}, over the channel at {channel_mhz} MHz.")
    fix = f"Choose a band that covers {channel_mhz - 10} to {channel_mhz + 10} MHz."
    return Check("Sweep range", False, f"{finding}, misses the channel at {channel_mhz} MHz.", fix)


def check_not_max_hold(sweeps: Sweeps, health: StreamHealth) -> Check:
    if len(sweeps) < MIN_SWEEPS:
        if health.details.get("calculator") == "normal":
            return Check("Max hold", True, "Off, the analyzer says.")
        return Check("Max hold", False, "Too few sweeps to tell.", "Wait, and check again.")
    earlier_dbm, later_dbm = sweeps.power_dbm[:-1], sweeps.power_dbm[1:]
    if (later_dbm < earlier_dbm).sum() > MIN_FALLING_SHARE * np.isfinite(later_dbm).sum():
        return Check("Max hold", True, "Off: levels rise and fall.")
    fix = "Set the analyzer's calculator to Normal."
    return Check("Max hold", False, "Levels never fall.", fix)


def check_write(folder: Path) -> Check:
    data = os.urandom(TEST_WRITE_BYTES)
    try:
        with NamedTemporaryFile(dir=folder, prefix=".write-test-") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        finding = f"Cannot write in {folder}: {error.strerror}."
        return Check("Write test", False, finding, "Choose another folder.")
    return Check("Write test", True, f"Wrote and synced a file in {folder.absolute()}.")


def check_disk(folder: Path, bytes_per_s: float) -> Check:
    free_bytes = shutil.disk_usage(folder).free
    left_s = seconds_left(free_bytes, bytes_per_s)
    finding = f"{free_bytes / 1e9:,.1f} GB free"
    finding += f", for {left_s / 3600:,.1f} h of recording." if bytes_per_s else "."
    enough = left_s >= MIN_DISK_S and free_bytes >= MIN_FREE_BYTES
    return Check(
        "Disk", enough, finding, "" if enough else "Free some space, or choose another disk."
    )


def _channel_mhz(packets: Packets) -> int:
    """Give the channel of the newest packet, or 0 if that is not known."""
    channels_mhz = packets.header["channel_mhz"][packets.usable]
    return int(channels_mhz[-1]) if len(channels_mhz) else 0
