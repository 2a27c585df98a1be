"""What is slow to make and can be made again: compiled loops and simplified meshes."""
