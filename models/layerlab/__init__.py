"""layerlab: which encoder backbone is best on this text and budget, and is the difference real?"""

__version__ = "0.1.0"
