"""The single and the vector Gymnasium env, over any world."""
