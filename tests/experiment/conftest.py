from stand_in import booth, rig  # noqa: F401
