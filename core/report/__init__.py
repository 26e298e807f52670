"""What the report says. `content.py` puts its sections in order, and `gui/report/` draws them."""
