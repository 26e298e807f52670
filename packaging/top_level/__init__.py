"""Sightwalk for scripts and notebooks: `import sightwalk as sw`. See docs/python.md.

This file is installed as `sightwalk/__init__.py`, above `core`, `gui` and `resources`. Every
command and child process imports it, so each name is imported only when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # for editors and type checkers; a test keeps it the same as _HOMES
    from sightwalk.core.capture.client import Capture as Capture
    from sightwalk.core.capture.setup import Setup as Setup
    from sightwalk.core.charts import Chart as Chart
    from sightwalk.core.charts import Heatmap as Heatmap
    from sightwalk.core.charts import Map as Map
    from sightwalk.core.charts import Result as Result
    from sightwalk.core.charts import Table as Table
    from sightwalk.core.errors import FormatError as FormatError
    from sightwalk.core.errors import InstrumentError as InstrumentError
    from sightwalk.core.errors import MismatchError as MismatchError
    from sightwalk.core.errors import NotEnoughDataError as NotEnoughDataError
    from sightwalk.core.errors import SightwalkError as SightwalkError
    from sightwalk.core.errors import StorageError as StorageError
    from sightwalk.core.interference.channel_use import ChannelUse as ChannelUse
    from sightwalk.core.interference.detecting import detect as detect
    from sightwalk.core.interference.detecting import learn_unknown as learn_unknown
    from sightwalk.core.interference.detector import Detector as Detector
    from sightwalk.core.interference.learning import Learned as Learned
    from sightwalk.core.interference.learning import learn as learn
    from sightwalk.core.interference.learning import learn_background as learn_background
    from sightwalk.core.interference.library import Library as Library
    from sightwalk.core.interference.library_file import load_library as load_library
    from sightwalk.core.interference.library_file import save_library as save_library
    from sightwalk.core.interference.results import Detections as Detections
    from sightwalk.core.interference.results import History as History
    from sightwalk.core.interference.unknowns import Unknown as Unknown
    from sightwalk.core.los.data.dataset import WindowDataset as WindowDataset
    from sightwalk.core.los.evaluation.advice import LabellingAdvice as LabellingAdvice
    from sightwalk.core.los.evaluation.advice import labelling_advice as labelling_advice
    from sightwalk.core.los.evaluation.evaluate import evaluate as evaluate
    from sightwalk.core.los.evaluation.learning_curve import learning_curve as learning_curve
    from sightwalk.core.los.evaluation.results import Evaluation as Evaluation
    from sightwalk.core.los.evaluation.results import Unscored as Unscored
    from sightwalk.core.los.looks import StretchVerdict as StretchVerdict
    from sightwalk.core.los.model import Model as Model
    from sightwalk.core.los.model import load_model as load_model
    from sightwalk.core.los.options import TrainingOptions as TrainingOptions
    from sightwalk.core.los.predictions import Predictions as Predictions
    from sightwalk.core.los.record.keeping import track_record as track_record
    from sightwalk.core.los.record.standing import TrackRecord as TrackRecord
    from sightwalk.core.los.scoring import predict as predict
    from sightwalk.core.los.scoring import stop_verdicts as stop_verdicts
    from sightwalk.core.los.stretches import StretchVerdicts as StretchVerdicts
    from sightwalk.core.los.training import Trained as Trained
    from sightwalk.core.los.training import cross_validate as cross_validate
    from sightwalk.core.los.training import train as train
    from sightwalk.core.maps.mapping import locate as locate
    from sightwalk.core.maps.mapping import power_map as power_map
    from sightwalk.core.maps.results import LayerMap as LayerMap
    from sightwalk.core.maps.results import Location as Location
    from sightwalk.core.maps.survey import Survey as Survey
    from sightwalk.core.measurements import Label as Label
    from sightwalk.core.measurements import Labels as Labels
    from sightwalk.core.measurements import Marks as Marks
    from sightwalk.core.measurements import Packets as Packets
    from sightwalk.core.measurements import Route as Route
    from sightwalk.core.measurements import Sweeps as Sweeps
    from sightwalk.core.measurements import Walk as Walk
    from sightwalk.core.measurements import WalkInfo as WalkInfo
    from sightwalk.core.pathloss.fitting import fit_path_loss as fit_path_loss
    from sightwalk.core.pathloss.gathering import walk_readings as walk_readings
    from sightwalk.core.pathloss.results import PathLoss as PathLoss
    from sightwalk.core.simulate.channel import simulate_walk as simulate_walk
    from sightwalk.core.system.clock import now as now
    from sightwalk.core.walks.catalogue.inputs import Inputs as Inputs
    from sightwalk.core.walks.editor import Editor as Editor
    from sightwalk.core.walks.importing import import_walks as import_walks
    from sightwalk.core.walks.opening import Selection as Selection
    from sightwalk.core.walks.opening import open_walk as open_walk
    from sightwalk.core.walks.opening import open_walks as open_walks
    from sightwalk.core.walks.walk_file import write_walk as write_walk
    from sightwalk.gui.api import export as export
    from sightwalk.gui.api import plot as plot
    from sightwalk.gui.api import report as report

_HOMES = {
    "core.capture.client": "Capture",
    "core.capture.setup": "Setup",
    "core.charts": "Chart Heatmap Map Table Result",
    "core.errors": (
        "SightwalkError FormatError MismatchError NotEnoughDataError InstrumentError StorageError"
    ),
    "core.interference.channel_use": "ChannelUse",
    "core.interference.detecting": "detect learn_unknown",
    "core.interference.detector": "Detector",
    "core.interference.learning": "learn learn_background Learned",
    "core.interference.library": "Library",
    "core.interference.library_file": "load_library save_library",
    "core.interference.results": "Detections History",
    "core.interference.unknowns": "Unknown",
    "core.los.data.dataset": "WindowDataset",
    "core.los.evaluation.advice": "labelling_advice LabellingAdvice",
    "core.los.evaluation.evaluate": "evaluate",
    "core.los.evaluation.learning_curve": "learning_curve",
    "core.los.evaluation.results": "Evaluation Unscored",
    "core.los.looks": "StretchVerdict",
    "core.los.model": "load_model Model",
    "core.los.options": "TrainingOptions",
    "core.los.predictions": "Predictions",
    "core.los.record.keeping": "track_record",
    "core.los.record.standing": "TrackRecord",
    "core.los.scoring": "predict stop_verdicts",
    "core.los.stretches": "StretchVerdicts",
    "core.los.training": "train Trained cross_validate",
    "core.maps.mapping": "power_map locate",
    "core.maps.results": "LayerMap Location",
    "core.maps.survey": "Survey",
    "core.measurements": "Walk WalkInfo Packets Sweeps Label Labels Marks Route",
    "core.pathloss.fitting": "fit_path_loss",
    "core.pathloss.gathering": "walk_readings",
    "core.pathloss.results": "PathLoss",
    "core.simulate.channel": "simulate_walk",
    "core.system.clock": "now",
    "core.walks.catalogue.inputs": "Inputs",
    "core.walks.editor": "Editor",
    "core.walks.importing": "import_walks",
    "core.walks.opening": "open_walk open_walks Selection",
    "core.walks.walk_file": "write_walk",
    "gui.api": "export report plot",
}

if not TYPE_CHECKING:  # or else a checker would take any misspelt name
    __all__ = sorted(" ".join(_HOMES.values()).split())

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"sightwalk.{module}"), name)
        raise AttributeError(f"module 'sightwalk' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
