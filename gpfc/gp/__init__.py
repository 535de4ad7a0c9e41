"""Trees, their interpreter, variation, shards and the generation loop."""
