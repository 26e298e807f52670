"""`sightwalk doctor`: what is plugged in, and whether it works."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from sightwalk.core.capture.diagnostics.discovery import FoundInstrument, discover
from sightwalk.core.capture.diagnostics.doctor import examine
from sightwalk.core.charts import Table
from sightwalk.core.cli.command import Output, positive, tell
from sightwalk.core.cli.instruments import add_instruments, chosen_setup
from sightwalk.core.errors import InstrumentError
from sightwalk.core.measurements import Stream
from sightwalk.core.storage import check_writable

OPTIONS = {Stream.CSI: "--csi", Stream.SPECTRUM: "--analyzer"}


def add_arguments(parser: ArgumentParser) -> None:
    add_instruments(parser)
    add = parser.add_argument
    add("--seconds", type=positive(float), default=3.0, metavar="N", help="to listen (default 3)")
    add("--listen", action="store_true", help="with no source, tell USB ports apart by listening")
    add("--folder", type=Path, help="also check that walks can be written here")
    add("--save", type=Path, metavar="ZIP", help="keep the raw bytes, with payloads zeroed")


def run(arguments: Namespace) -> Output:
    """With no instrument named, list those that are plugged in."""
    setup = chosen_setup(arguments)
    if not (setup.csi or setup.analyzer):
        if arguments.save or arguments.folder:
            raise InstrumentError("There is nothing to check. Give --csi, --analyzer or both.")
        return _listing(discover(listening=arguments.listen))
    if arguments.save:
        check_writable(arguments.save, force=arguments.force)
    examination = examine(setup, arguments.seconds, arguments.folder, tell)
    if arguments.save:
        examination.save(arguments.save, force=arguments.force)
        tell(f"Saved {arguments.save}.")
    checks = examination.checks
    rows = [[c.name, "ok" if c.passed else "FAILED", f"{c.finding} {c.fix}"] for c in checks]
    passed = all(check.passed for check in checks)
    data = {"passed": passed, "checks": [asdict(check) for check in checks]}
    return Output(str(Table(["Check", "Result", "Finding"], rows)), data, status=int(not passed))


def _listing(found: list[FoundInstrument]) -> Output:
    rows = [
        [each.name, each.source and f"{OPTIONS[each.stream]} {each.source}", each.problem]
        for each in found
    ]
    text = (
        str(Table(["Found", "Check it with", "Problem"], rows))
        if found
        else "No radio or analyzer is plugged in. For a radio on the network, give --csi."
    )
    return Output(text, {"found": [asdict(each) for each in found]})
