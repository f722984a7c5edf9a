"""Pictures of plans, and ways to watch a search: a trace, frames and a page to explore.

A plan becomes a `diagram`, which gets a `layout`, is `paint`ed as a scene, and is written in one
of the `formats`.
"""

from typing import TYPE_CHECKING

from pop.lazy import exporter

if TYPE_CHECKING:
    from .diagram.look import check_size
    from .diagram.remarks import Remark
    from .drawing import Picture, check_drawable, draw, render
    from .notebook import notebook_bundle
    from .options import DIRECTIONS, VIEWS, DrawOptions, LookOptions
    from .site.build import save_site
    from .watch.explorer import explorer_page, save_explorer
    from .watch.frames import check_frames, save_frames
    from .watch.recording import Recording, together
    from .watch.trace import Narrator
    from .wording import flaw_text, new_bindings, repair_text

__all__ = [
    "DIRECTIONS",
    "VIEWS",
    "DrawOptions",
    "LookOptions",
    "Narrator",
    "Picture",
    "Recording",
    "Remark",
    "check_drawable",
    "check_frames",
    "check_size",
    "draw",
    "explorer_page",
    "flaw_text",
    "new_bindings",
    "notebook_bundle",
    "render",
    "repair_text",
    "save_explorer",
    "save_frames",
    "save_site",
    "together",
]

__getattr__ = exporter(
    __name__,
    {
        "diagram.look": "check_size",
        "diagram.remarks": "Remark",
        "drawing": "Picture check_drawable draw render",
        "notebook": "notebook_bundle",
        "options": "DIRECTIONS VIEWS DrawOptions LookOptions",
        "site.build": "save_site",
        "watch.explorer": "explorer_page save_explorer",
        "watch.frames": "check_frames save_frames",
        "watch.recording": "Recording together",
        "watch.trace": "Narrator",
        "wording": "flaw_text new_bindings repair_text",
    },
)
