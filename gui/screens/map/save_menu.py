"""The Save menu: the map as a picture for paper, and what it shows as CSV."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from sightwalk.core.live.analyses.floor_map import MapShown
from sightwalk.core.storage import written_whole
from sightwalk.gui.plots.pictures import figures_picture
from sightwalk.gui.screens.map.floors import file_stem
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.widgets.dialogs import ask_save

_PICTURES, _TABLES = {".png": "PNG picture", ".svg": "SVG drawing"}, {".csv": "CSV table"}


class SaveMenu(QMenu):
    def __init__(
        self,
        screen: QWidget,
        shown: Callable[[], MapShown],
        with_stops: Callable[[], Awaitable[MapShown]],
        tasks: Tasks,
    ) -> None:
        super().__init__(screen)
        self._screen, self._shown, self._with_stops = screen, shown, with_stops
        self.addAction("The picture, as PNG or SVG…", tasks.starter(self._save_picture))
        self._layer = self.addAction("This layer, as CSV…", tasks.starter(self._save_layer))
        self._location = self.addAction("The location, as CSV…", tasks.starter(self._save_location))
        self.addAction("The table of stops, as CSV…", tasks.starter(self._save_stops))
        self.aboutToShow.connect(self._enable)

    def _enable(self) -> None:
        shown = self._shown()
        self._layer.setEnabled(bool(shown.layer_map and shown.layer_map.places))
        self._location.setEnabled(shown.location is not None)

    async def _save_picture(self) -> None:
        if (figure := self._shown().figure) and (path := await self._ask(figure.title, _PICTURES)):
            _write(path, figures_picture([figure], svg=path.suffix.lower() == ".svg"))

    async def _save_layer(self) -> None:
        if mapped := self._shown().layer_map:
            await self._save_table(mapped.layer.title, mapped.csv)

    async def _save_location(self) -> None:
        if location := self._shown().location:
            await self._save_table(f"{location.map.layer.title} location", location.csv)

    async def _save_stops(self) -> None:
        if stops := (await self._with_stops()).stops:
            await self._save_table("stops", stops.csv)

    async def _save_table(self, what: str, table: Callable[[], bytes]) -> None:
        if path := await self._ask(what, _TABLES):
            await asyncio.to_thread(lambda: _write(path, table()))

    async def _ask(self, what: str, kinds: dict[str, str]) -> Path | None:
        request = self._shown().request
        name = file_stem(f"{request.plan.name} {what}" if request and request.plan else what)
        return await ask_save(self._screen.window(), "Save", Path.home() / name, kinds)


def _write(path: Path, content: bytes) -> None:
    with written_whole(path, force=True) as draft:
        draft.write_bytes(content)
