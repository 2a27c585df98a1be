"""The fixed and wrist RGB-D cameras."""
