"""`python -m cbsnet`, which is also how torchrun starts an installed cbsnet."""

from cbsnet.cli.main import app

if __name__ == "__main__":
    app(prog_name="cbsnet")
