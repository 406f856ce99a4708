"""A stand-in for the metadata server and for each Google API that slurmboot calls."""

from .server import Cloud

__all__ = ["Cloud"]
