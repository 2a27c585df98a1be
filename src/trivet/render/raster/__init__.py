"""A software rasteriser that draws what MuJoCo's OpenGL renderer does. `renderer` lists the passes of a frame."""
