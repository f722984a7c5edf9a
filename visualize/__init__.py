"""Pictures of plans, and ways to watch a search: a story, frames and a page to explore."""

from .compose import VIEWS
from .explorer import save_explorer
from .frames import save_frames
from .output import check_drawable, draw, notebook_bundle, render
from .recording import Recording, together
from .story import Narrator, flaw_text, new_bindings, repair_text

__all__ = [
    "VIEWS",
    "Narrator",
    "Recording",
    "check_drawable",
    "draw",
    "flaw_text",
    "new_bindings",
    "notebook_bundle",
    "render",
    "repair_text",
    "save_explorer",
    "save_frames",
    "together",
]
