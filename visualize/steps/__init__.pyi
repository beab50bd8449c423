from .documents import worked_example as worked_example
from .export import export_steps as export_steps
from .pictures import draw_step as draw_step
