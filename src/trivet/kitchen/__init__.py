"""Generated kitchens: shapes, materials, fixtures, objects and layouts."""
