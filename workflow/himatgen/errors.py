"""Errors whose message is written for the person, or the agent, that caused them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class HimatgenError(Exception):
    """Stops a job. The message names the cause and the remedy."""


class StructureError(HimatgenError):
    """One structure cannot be read, built or edited. It costs a row or a tool call, not the job."""


class DamagedFile(HimatgenError):
    """A file that HiMatGen stored can no longer be read."""


class LastingError(HimatgenError):
    """A retry would end the same way."""


class PassingError(HimatgenError):
    """A retry, which has more memory, may get past it however often it came before."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with the message alone, where the fault is no bug."""
    try:
        yield
    except HimatgenError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: cannot use {error.filename or 'a file'}: {error.strerror}.")
