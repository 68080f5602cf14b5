"""Run duration categorization in the booth. The window asks for the participant's ID."""

PROTOCOL = "categorization"

if __name__ == "__main__":
    from timeprior.config import reporting
    from timeprior.experiment import run

    with reporting():
        run(PROTOCOL, study=__file__)
