from .diagnostics import calibration_after, warnings_of as doubts  # noqa: F401, I001  # OLD NAME
