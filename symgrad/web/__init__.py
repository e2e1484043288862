"""The local page of `symgrad serve`."""

from symgrad.web.server import create_app, listening
