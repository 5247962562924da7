"""Image loading, backbones and stored features."""
