from .small_schemes import command, installed  # noqa: F401
