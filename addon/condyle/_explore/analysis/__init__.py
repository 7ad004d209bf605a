"""What a finished result says: its regions, comparisons and warnings."""
