"""The panels, operators and overlay of soft tissue and of other bones."""
