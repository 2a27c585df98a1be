"""Load, drive and serve policies, and reach other servers. Imports no simulator."""
