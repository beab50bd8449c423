from .screen import Screen as Screen
from .transcript import opening_text as opening_text
from .transcript import reply_text as reply_text
