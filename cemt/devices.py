"""Where torch computes: the device that a user names, and the number of threads."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from cemt.errors import InputError


def resolve_device(name: str) -> str:
    """A device that torch can use here. "auto" is CUDA where there is a GPU, and otherwise the CPU."""
    if name == "cpu":
        return name
    import torch  # it is slow to import

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        raise _unusable(name, "torch knows no such device, only names such as cuda, cuda:1 and mps") from None
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        if count:
            raise _unusable(name, f"the last GPU that torch finds is cuda:{count - 1}")
        raise _unusable(name, "torch finds no GPU" if torch.backends.cuda.is_built() else "this torch has no CUDA")
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise _unusable(name, str(error).partition("\n")[0].partition(". ")[0]) from None
    return name


def _unusable(name: str, cause: str) -> InputError:
    return InputError(f"cannot use the device {name!r}: {cause}; set --device (trainer.device) to cpu or auto")


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """For torch and BLAS. Small matrices gain little from more threads, and lose much if a core is busy."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
