"""What a run is asked to find."""

from himatgen.config.tasks.files import load_task
from himatgen.config.tasks.task import Condition, Task

__all__ = ["Condition", "Task", "load_task"]
