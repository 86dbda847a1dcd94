"""Errors whose message is written for the person, or the agent, that caused them."""


class HimatgenError(Exception):
    """Stops a job. The message names the cause and the remedy."""


class StructureError(HimatgenError):
    """One structure cannot be read, built or edited. It costs a row or a tool call, not the job."""
