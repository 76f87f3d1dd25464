import typer

from cbsnet.cli.main import ablate

if __name__ == "__main__":
    typer.run(ablate)
