"""Draws the report that `core/report/` words, as HTML or PDF."""

WIDTH = 680  # of the page and its pictures, in CSS pixels: it fits A4 within its margins
