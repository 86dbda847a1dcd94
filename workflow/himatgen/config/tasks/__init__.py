"""What a run is asked to find."""

from himatgen.config.tasks.files import load_task
from himatgen.config.tasks.task import Condition, Task, canonical_system

__all__ = ["Condition", "Task", "canonical_system", "load_task"]
