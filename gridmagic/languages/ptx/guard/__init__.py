"""Guard PTX: make a kernel test each address before it uses it, and report the bad ones."""
