"""Body mass and agility from outlines or meshes in the scene."""
