from .errors import NeuronetError as NeuronetError
