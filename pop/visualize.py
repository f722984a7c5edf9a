"""Stands in for the folder visualize/ in a checkout. Once installed, the folder shadows this."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from visualize import *  # noqa: F403
else:
    from pop._checkout import load_folder

    load_folder(__name__)
