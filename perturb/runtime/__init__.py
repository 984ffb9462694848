"""Device, precision and the loading of pretrained models, for all packages."""
