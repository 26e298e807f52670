"""One folder for each tab of the window. `tabs.py` lists them, and is where a new one is added."""
