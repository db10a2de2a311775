"""Names for the array types used throughout."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

Float64Array = NDArray[np.float64]
Float32Array = NDArray[np.float32]
Int64Array = NDArray[np.int64]
Int32Array = NDArray[np.int32]
BoolArray = NDArray[np.bool_]
Float64Matrix = Annotated[Float64Array, 2]
Float32Matrix = Annotated[Float32Array, 2]
Int32Matrix = Annotated[Int32Array, 2]
Int64Matrix = Annotated[Int64Array, 2]
