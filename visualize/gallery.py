"""The pictures in the manual, all made from bundled and generated tasks."""


def make_gallery() -> None: ...
