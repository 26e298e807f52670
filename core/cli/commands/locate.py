"""`locate`: the best estimate of a source's place, its 90% region, and where to stand next."""

from argparse import ArgumentParser, Namespace

from sightwalk.core.cli.command import Output
from sightwalk.core.cli.commands.map import add_source, mapped, write_table
from sightwalk.core.maps.mapping import locate


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = "Find a source from its power along a route, or in a table of places."
    add_source(parser, "x_m,y_m,probability,in_region, for each cell of the whole area")


def run(arguments: Namespace) -> Output:
    found = locate(mapped(arguments))
    write_table(arguments, found.map, found.csv)
    keys = {
        "x_m": found.x_m,
        "y_m": found.y_m,
        "region_m2": found.region_m2,
        "strongest": found.strongest._asdict() | {"power_dbm": found.strongest_dbm},
        "next": found.next._asdict(),
        "places": found.map.places,
        "heard": found.map.heard,
        "advice": found.advice,
    }
    return Output(str(found), keys, found.figures() if arguments.plot else (), inputs=found.inputs)
