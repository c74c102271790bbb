"""The `wellkept` command. It translates and calls `Memory`."""
