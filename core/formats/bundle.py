"""The container of models and libraries: arrays and JSON in one safetensors file, no pickle."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from sightwalk.core.errors import FormatError
from sightwalk.core.storage import written_whole

# The largest models and libraries that Sightwalk makes are a few tens of megabytes.
MAX_BUNDLE_BYTES = 256 * 2**20


@dataclass(frozen=True)
class BundleFormat:
    """One kind of bundle, at the newest version that this release writes."""

    kind: str
    version: int

    def write(
        self,
        path: Path,
        arrays: Mapping[str, NDArray[Any]],
        details: Mapping[str, Any],
        *,
        force: bool = False,
    ) -> None:
        heading = {"format": f"sightwalk {self.kind}", "version": self.version, "details": details}
        tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        with written_whole(path, force=force) as draft:
            draft.write_bytes(save(tensors, {"sightwalk": json.dumps(heading)}))

    def read(self, path: Path) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        """Give the arrays and the details. The caller checks that they make sense."""
        if path.stat().st_size > MAX_BUNDLE_BYTES:
            raise FormatError(
                f"{path} is over the {MAX_BUNDLE_BYTES >> 20} MiB limit for a {self.kind}. "
                "Check that it is the right file."
            )
        wrong = FormatError(
            f"{path} is not a Sightwalk {self.kind}, or is damaged. Choose another file."
        )
        try:
            with safe_open(path, framework="numpy") as file:
                heading = json.loads(file.metadata()["sightwalk"])
                if heading["format"] != f"sightwalk {self.kind}":
                    raise wrong
                if heading["version"] > self.version:
                    raise FormatError(f"{path} is from a newer Sightwalk. Upgrade to open it.")
                names = file.keys()
                return {name: file.get_tensor(name) for name in names}, dict(heading["details"])
        except (SafetensorError, KeyError, TypeError, ValueError, OSError):
            raise wrong from None
