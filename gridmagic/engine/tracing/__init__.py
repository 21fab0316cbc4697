"""Watch a launch's accesses, and turn them into findings and pictures.

``shadow`` is the native code that sees each access, and ``tracer`` lays out its tables. From those,
``findings``, ``races`` and ``coverage`` judge the launch, and ``trace`` answers the view.
"""
