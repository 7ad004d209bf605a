"""From bones to a joint: articular patches, fitted frames and prisms, and the review of a rig."""
