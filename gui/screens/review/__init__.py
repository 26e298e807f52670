"""The Review screen: a finished walk on one time axis, to look through and correct."""
