"""Tables and charts apart from their form, and each form that they are written in."""
