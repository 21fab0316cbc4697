"""The checks: pure functions from a call and a device's limits to findings.

To add one, write it in its family's file and list it in a stage in :mod:`gridmagic.checks.stages`.
Mark it ``@notes_premises`` once it notes in ``call.premises`` what its verdict rests on; until
then, no launch that it sees takes the fast path.
"""
