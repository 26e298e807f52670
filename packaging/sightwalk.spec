# The PyInstaller recipe for every system. package.py runs it on the installed wheel.
# Only the Linux build has been tried.

import sys
from importlib.metadata import version
from importlib.util import find_spec

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
import licences
import trimming

analysis = Analysis(
    [find_spec("sightwalk.gui.__main__").origin],
    # Commands are imported by name.
    hiddenimports=[*collect_submodules("sightwalk.core"), *collect_submodules("sightwalk.gui")],
    # The metadata has the versions and licences that Help shows.
    datas=[
        *collect_data_files("sightwalk.resources", include_py_files=True),
        *copy_metadata("sightwalk", recursive=True),
        *licences.metadata_of_the_rest(workpath),
    ],
    hookspath=[f"{SPECPATH}/hooks"],
    runtime_hooks=[f"{SPECPATH}/hooks/qt_plugin_path.py"] if sys.platform == "linux" else [],
    excludes=trimming.UNUSED_MODULES,
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(trimming.CARRIED_LIBRARIES)
    # PyInstaller's own hook imports Qt in every command, and in the capture process.
    analysis.scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_pyside6"]
binaries, datas = trimming.kept(analysis.binaries), trimming.kept(analysis.datas)

modules = PYZ(analysis.pure)
icon = {"win32": f"{workpath}/../../sightwalk.ico", "darwin": f"{workpath}/../../sightwalk.icns"}
shared = {"exclude_binaries": True, "icon": icon.get(sys.platform), "upx": False}
programs = [EXE(modules, analysis.scripts, name="sightwalk", **shared)]
if sys.platform == "win32":  # a program either always opens a console or never has one
    programs.append(EXE(modules, analysis.scripts, name="sightwalk-window", console=False, **shared))
folder = COLLECT(*programs, binaries, datas, name="sightwalk", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Sightwalk.app",
        icon=icon["darwin"],
        version=version("sightwalk"),
        info_plist={
            "LSBackgroundOnly": False,
            "CFBundleDocumentTypes": [
                {"CFBundleTypeExtensions": ["h5"], "CFBundleTypeRole": "Editor", "LSHandlerRank": "Alternate"}
            ],
        },
    )
