"""The code that runs beside a potential.

Its interpreter may have only that potential's package, with ase, numpy, scipy and torch. So
this package uses relative imports, and nothing else of HiMatGen.
"""

import re

REPLY_MARK = b"himatgen-reply:"
MAX_ATOMS = 1000
# How PyTorch and its libraries speak of memory and of the device. They have exception types for
# some of it, but TorchScript and the CPU's allocator raise a plain RuntimeError.
MACHINE_FAULT = re.compile(
    r"[Oo]ut ?[Oo]f ?[Mm]emory|MemoryError|allocate|bad_alloc|AcceleratorError"
    r"|CUDA|CUBLAS|CUSOLVER|cuDNN|NVML|HIP error"
)
