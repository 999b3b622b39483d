"""Search that knows nothing of ducts: chromosomes, GEP, the driver and its journal."""
