"""A flow as files for numpy and ParaView, in half-heights and bulk velocities."""

from pathlib import Path
from typing import Any

import numpy as np

from foam_cases.flow import Flow
from foam_cases.stress import normalised_stress
from tensors.closure import Closure
from tensors.files import replacing


def save_fields(closure: Closure, flow: Flow, stem: Path) -> None:
    """Write `stem`.npz and `stem`.vtk. `tau` is the whole Reynolds stress: xx, xy, xz, yy, yz, zz in the first."""
    duct = flow.duct
    tau = normalised_stress(closure, flow).T.reshape(duct.nz, duct.ny, 6) * 2 * flow.k[..., None]
    scalars = {"k": flow.k, "omega": flow.omega, "nut": flow.nut}
    arrays: dict[str, Any] = {name: getattr(duct, name) for name in ("y", "z", "y_faces", "z_faces", "aspect", "re_b")}
    arrays |= scalars
    with replacing(Path(f"{stem}.npz")) as draft:
        np.savez_compressed(draft, U=flow.U, tau=tau, re_tau=flow.re_tau, **arrays)
    blocks = {
        "X_COORDINATES 1 double": np.zeros(1),
        f"Y_COORDINATES {duct.ny + 1} double": duct.y_faces,
        f"Z_COORDINATES {duct.nz + 1} double": duct.z_faces,
        f"CELL_DATA {flow.k.size}\nVECTORS U double": flow.U,
        "TENSORS tau double": tau[..., [0, 1, 2, 1, 3, 4, 2, 4, 5]],
        **{f"SCALARS {name} double 1\nLOOKUP_TABLE default": values for name, values in scalars.items()},
    }
    with replacing(Path(f"{stem}.vtk")) as draft, draft.open("wb") as file:
        file.write(b"# vtk DataFile Version 3.0\nQuarter duct\nBINARY\nDATASET RECTILINEAR_GRID\n")
        file.write(f"DIMENSIONS 1 {duct.ny + 1} {duct.nz + 1}\n".encode())
        for heading, values in blocks.items():
            file.write(f"{heading}\n".encode() + values.astype(">f8").tobytes() + b"\n")
