"""Files that describe a body, and the table of specimens."""
