"""What the window hands to its screens: the workspace, settings, tasks, theme, keys and sounds."""
