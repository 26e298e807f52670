"""Naming interferers: `learning` fills a `library`, and `detecting` reads walks against it."""
