"""Saves the arrays in this folder, so that the tests read what NumPy really writes."""

import numpy as np

pair = np.array([1.5, 2.5], "<f4")
matrix = np.array([[1.5, 2.5], [3.5, 4.5]], "<f4")
arrays = {
    "f32": pair,
    "f64": pair.astype("<f8"),
    "big": pair.astype(">f4"),
    "i32": pair.astype("<i4"),
    "bits": pair.view("<u4"),
    "matrix": matrix,
    "fortran": np.asfortranarray(matrix),
    "strings": np.array(["1.5", "2.5"]),
}
for name, array in arrays.items():
    np.save(name, array)
with open("version3.npy", "wb") as file:
    np.lib.format.write_array(file, pair, version=(3, 0))
