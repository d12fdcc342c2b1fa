"""Icons and sample textures, installed as `lbpstudio.resources`."""
