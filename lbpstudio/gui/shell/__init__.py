"""The frame around the workspaces: the rail, the menus and the status."""
