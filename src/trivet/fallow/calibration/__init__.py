"""Reads measurements of real objects and sets them beside the estimates. It applies none of them."""
