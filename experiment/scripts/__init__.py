"""PsychoPy scripts, which `timeprior init` copies into a study, with the text of hand_over.py in each."""
