"""The decision on each launch, the cache of its verdicts, and the report."""
