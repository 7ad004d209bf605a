"""The search after APSE, which needs no grid."""
