"""Tables as people save them, for the booth and the analysis alike."""
