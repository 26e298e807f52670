"""Tells the frozen Qt where its plug-ins are, without importing it."""

import os
import sys

os.environ["QT_PLUGIN_PATH"] = f"{vars(sys)['_MEIPASS']}/PySide6/Qt/plugins"
