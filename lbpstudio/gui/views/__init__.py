"""The views that workspaces share. Each takes the services and follows them by itself."""
