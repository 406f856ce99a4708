"""A stand-in for Google's metadata server, Cloud Storage, OAuth, Secret Manager and Compute."""

from .server import Cloud

__all__ = ["Cloud"]
