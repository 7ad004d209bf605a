"""The gap map in the viewport: on the patches, and face-on in an inset."""
