"""The study of whether a method's output follows distance."""

import numpy as np

from sightwalk.core.charts import Chart, Study, Table
from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.interference.detecting import Method
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.studies.context import KnownWalk, StudyContext
from sightwalk.core.interference.windows import SAMPLE_SWEEPS
from sightwalk.core.measurements import blocks, to_dbm
from sightwalk.core.pathloss.device import device_readings
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.pathloss.results import fit_chart, readings_chart


def study_distance(context: StudyContext) -> Study:
    routes = context.labelled.routes()
    rows: list[list[str | float]] = []
    figures: list[Chart] = []
    for name in context.each_method():
        method = context.trained(name)
        errors, spreads = [], []
        for route in routes:
            readings = output_readings(method, route)
            title = f"{name}: {route.device}, true n = {route.exponent:.2f}"
            try:
                result = fit_path_loss(readings)
                errors.append(abs(result.exponent - route.exponent))
                spreads.append(result.together.shadowing_db)
                chart = fit_chart(result, title, apart=False)
            except NotEnoughDataError:
                chart = readings_chart(readings, title)
            if route is routes[0]:
                figures.append(chart)
        means = [round(float(np.mean(values or [np.nan])), 2) for values in (errors, spreads)]
        rows.append([name, *means, f"{len(errors)} of {len(routes)}"])
    table = Table(["Method", "Mean error of the exponent", "Scatter (dB)", "Walks fitted"], rows)
    note = (
        "The default's fit is censored. The others' outputs, in dB, are fitted by least squares "
        f"over samples of {SAMPLE_SWEEPS} sweeps."
    )
    return Study("Distance", table, figures, [note])


def output_readings(method: Method, route: KnownWalk) -> Readings:
    if isinstance(method, Detector):
        return device_readings(route.walk, method, route.device)
    device = method.names.index(route.device)
    time_s, output = [], []
    for sample in blocks(route.walk.sweeps, SAMPLE_SWEEPS):
        time_s.append(sample.time_s.mean())
        output.append(method.classify(sample).output[device])
    return Readings.of(route.walk.marks.distance_at(time_s), to_dbm(output))
