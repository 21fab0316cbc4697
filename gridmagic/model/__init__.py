"""Plain data and protocols, which every other folder builds on."""
