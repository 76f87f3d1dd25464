"""OpenVINO, imported so that neither it nor NNCF sends telemetry. Import it from here alone."""

import sys

# Both take a stub if this package cannot be imported. The user's consent file is neither read nor written.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov  # noqa: E402

__all__ = ["ov"]
