"""gratum: a Unix-style ETL tool."""

__version__ = "0.2.0"
