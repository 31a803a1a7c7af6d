BROKEN = {}
FAIR = {}
