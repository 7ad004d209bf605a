"""What is shown of a joint: the overlay, the readout and the Pose panel."""
