"""Mesh files. `mesh_file.read_mesh` chooses a reader by the file's suffix, and checks what it returns."""
