"""What is left out of the frozen program. tests/packaging/built.py runs what remains."""

import re
from collections.abc import Iterable

UNUSED_MODULES = [
    # The standard library's, and tools that happen to be installed.
    *("curses", "lib2to3", "pydoc_data", "readline", "tkinter", "xmlrpc"),
    *("_pytest", "hypothesis", "mypy", "pygments", "pytest", "rich", "setuptools"),
    *("jinja2", "networkx", "fsspec"),
    # Of torch's compiler, an optimiser imports only the front.
    *(
        f"torch._inductor.{name}"
        for name in ("codegen", "compile_fx", "fx_passes", "ir", "kernel", "lowering", "scheduler")
    ),
    *("torch.onnx._internal.exporter", "torch.onnx._internal.torchscript_exporter"),
    *("torch.testing._internal.common_utils", "torch.utils.benchmark", "torch.utils.tensorboard"),
    *("pyqtgraph.examples", "pyqtgraph.jupyter", "pyqtgraph.opengl"),
    *("PySide6.QtNetwork", "PySide6.QtQml", "PySide6.QtTest", "PySide6.QtUiTools"),
]

# Qt needs these on X11, and a desktop without Qt may lack them. All else is the system's own, so
# that it matches the graphics driver and the programs that Sightwalk starts.
CARRIED_XCB_PARTS = ("cursor", "icccm", "image", "keysyms", "render-util", "util")
CARRIED_LIBRARIES = [f"libxcb-{part}.so*" for part in CARRIED_XCB_PARTS]

_PLUGINS_USED = (
    r"platforms/(lib)?q(xcb|wayland|offscreen|windows|cocoa)|styles/|platformthemes/libqxdg"
    r"|(iconengines|imageformats)/(lib)?q(svg|jpeg)|platforminputcontexts/lib(compose|ibus)"
    r"|wayland-decoration-client/|wayland-shell-integration/libxdg"
)
_UNUSED_FILES = re.compile(
    rf"plugins/(?!{_PLUGINS_USED})|PySide6/(Qt/)?translations/|opengl32sw"
    r"|Qt6?(Egl|Network|Pdf|Qml|Quick|Test|Virtual|WlShell)"
    r"|(torchbind_test|jitbackend_test|backend_with_compiler|aoti_custom_ops)\."
    r"|pyqtgraph/examples/|sklearn/datasets/(data|descr|images|tests)/"
    r"|^(fsspec|jinja2|markupsafe|networkx|setuptools)-|\.dist-info/sboms/|\.(pyi|pxd|pyx|tp|h|cpp)$"
)


def kept(files: Iterable[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """Filter a list of PyInstaller's, in which each entry begins with its place in the folder."""
    return [file for file in files if not _UNUSED_FILES.search(file[0].replace("\\", "/"))]
