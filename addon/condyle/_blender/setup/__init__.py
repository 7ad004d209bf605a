"""From scans to a rigged joint: bones, patches and frames."""
