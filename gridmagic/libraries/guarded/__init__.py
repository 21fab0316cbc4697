"""What the guarded copies of all libraries share: their launch, and how they report."""
