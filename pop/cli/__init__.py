"""The `pop` command. `pop NAME` runs the `command` of the module NAME."""
