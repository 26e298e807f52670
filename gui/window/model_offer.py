"""The notice that a better model is ready."""

from PySide6.QtCore import QObject

from sightwalk.core.live.controller import CaptureController
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.banners import Banners, Message

_TOPIC = "model"


class ModelOffer(QObject):
    """It waits for the end of a walk. Once dismissed, it stays away while that model is in use."""

    def __init__(
        self, workspace: Workspace, capture: CaptureController, banners: Banners, tasks: Tasks
    ) -> None:
        super().__init__(workspace)
        self._workspace, self._capture, self._banners = workspace, capture, banners
        self._dismissed = False
        self._offers = {"Use it": tasks.starter(workspace.adopt_offered)}
        workspace.learning.changed.connect(self._show)
        workspace.model_changed.connect(self._renew)
        capture.phase_changed.connect(self._show)
        banners.dismissed.connect(self._dismiss)

    def _show(self) -> None:
        learning, message = self._workspace.learning, None
        if learning.learned and learning.offered and not (self._dismissed or self._capture.walking):
            text = f"A better model is ready. {learning.learned.comparison.detail}"
            message = Message(text, offers=self._offers)
        self._banners.post(_TOPIC, message)

    def _renew(self) -> None:
        self._dismissed = False
        self._show()

    def _dismiss(self, topic: str) -> None:
        self._dismissed |= topic == _TOPIC
