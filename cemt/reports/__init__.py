"""Sweep tables and the review page."""
