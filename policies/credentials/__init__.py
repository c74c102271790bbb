"""Finds credentials in text and JSON, and puts a typed placeholder where each stood."""

from wellkept.policies.credentials.redactor import Redactor

__all__ = ["Redactor"]
