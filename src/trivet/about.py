"""Which Trivet this is. The package's own modules ask here, since `trivet` itself offers them by name."""

from pathlib import Path

VERSION = "0.1.0"
PACKAGE_FOLDER = Path(__file__).parent
