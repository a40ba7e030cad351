"""Stored results as tables, plots and pages."""

from sikem4.report.overview import summary

__all__ = ["summary"]
