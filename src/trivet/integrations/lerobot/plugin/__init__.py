"""Trivet's tasks for `lerobot-eval` and `lerobot-train`. See docs/reference/lerobot.md.

LeRobot imports every module of this package, given `--env.discover_packages_path=trivet.integrations.lerobot.plugin`.
"""
