"""Writes the files of written_by_vtk/. It needs the `vtk` package, which the tests do not.

Each holds a box of 1 × 2 × 3 as strips, a hexagonal prism as quads and hexagons, and a line that is no face.
"""

from pathlib import Path

import vtk

FOLDER = Path(__file__).parent / "written_by_vtk"
# Data mode, compressor, bits of a header's numbers, whether appended data is base64, and byte order.
XML = {
    "text": (0, 0, 32, 1, 1),
    "base64_big_endian": (1, 0, 64, 1, 0),
    "base64_zlib": (1, 1, 32, 1, 1),
    "appended_raw": (2, 0, 32, 0, 1),
    "appended_raw_zlib": (2, 1, 64, 0, 1),
    "appended_base64_zlib": (2, 1, 32, 1, 1),
    "appended_raw_lzma": (2, 3, 32, 0, 1),
}


def through(step, *inputs):
    for each in inputs:
        step.AddInputDataObject(each)
    step.Update()
    return step.GetOutput()


def shapes():
    box = through(vtk.vtkCubeSource(x_length=1, y_length=2, z_length=3, center=(5, 0, 0)))
    for step in (vtk.vtkCleanPolyData, vtk.vtkTriangleFilter, vtk.vtkStripper):
        box = through(step(), box)
    prism, line = through(vtk.vtkCylinderSource(resolution=6, radius=1, height=1)), through(vtk.vtkLineSource())
    data = through(vtk.vtkAppendPolyData(), box, prism, line)
    # As 3D Slicer marks its models. Asking for the range makes VTK write a METADATA block.
    space = vtk.vtkStringArray(name="SPACE")
    space.InsertNextValue("LPS")
    data.GetFieldData().AddArray(space)
    data.GetPoints().GetData().GetRange(-1)
    return data


def save(name, writer, data):
    writer.SetInputData(data)
    writer.SetFileName(str(FOLDER / name))
    writer.Write()


if __name__ == "__main__":
    for name, (mode, compressor, bits, encoded, order) in XML.items():
        writer = vtk.vtkXMLPolyDataWriter(data_mode=mode, header_type=bits, byte_order=order, block_size=256)
        writer.SetCompressorType(compressor)
        writer.SetEncodeAppendedData(encoded)
        save(f"{name}.vtp", writer, shapes())
    for form, number in {"text": 1, "binary": 2}.items():
        for version in (42, 51):
            options = {"file_type": number, "file_version": version}
            save(f"{form}_{version}.vtk", vtk.vtkPolyDataWriter(**options), shapes())
            grid = through(vtk.vtkAppendFilter(), shapes())
            save(f"grid_{form}_{version}.vtk", vtk.vtkUnstructuredGridWriter(**options), grid)
