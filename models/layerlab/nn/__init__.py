"""The architecture language and its PyTorch modules. Imports nothing from the rest of layerlab."""
