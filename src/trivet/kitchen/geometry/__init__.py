"""What things are drawn with: meshes, boxes, materials and textures."""
