"""The expert in the official simulator. It has the built-in expert's skills, and finds its own holds."""
