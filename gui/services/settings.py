"""What the application remembers from one day to the next."""

import json
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from PySide6.QtCore import QSettings

_MOST_RECENT = 8


class Settings:
    """JSON values by name. Qt writes the file safely, and merges what two instances change."""

    def __init__(self, profile: str = "settings") -> None:
        path = user_config_path("sightwalk", appauthor=False) / f"{profile}.ini"
        self._store = QSettings(str(path), QSettings.Format.IniFormat)

    def get(self, name: str, default: Any) -> Any:
        """Give what was put, or the default if that is missing, damaged or of another type."""
        try:
            value = json.loads(str(self._store.value(name)))
        except ValueError:
            return default
        return value if isinstance(value, type(default)) else default

    def put(self, name: str, value: Any) -> None:
        self._store.setValue(name, json.dumps(value))

    def recent_campaigns(self) -> list[Path]:
        return [Path(str(name)) for name in self.get("recent", [])]

    def remember_campaign(self, folder: Path) -> None:
        others = [path for path in self.recent_campaigns() if path != folder]
        self.put("recent", [str(path) for path in [folder, *others][:_MOST_RECENT]])

    def save(self) -> None:
        self._store.sync()
