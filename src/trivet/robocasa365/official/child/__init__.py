"""The code that runs in RoboCasa's interpreter.

Trivet is not installed there, so these modules import only each other and what RoboCasa itself needs. They keep to
Python 3.10 and MuJoCo 3.3.1.
"""
