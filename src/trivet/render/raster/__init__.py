"""A software rasteriser that draws what MuJoCo's OpenGL renderer does. `renderer` lists the stages of a frame."""
