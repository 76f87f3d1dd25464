import typer

from cbsnet.cli.main import compare

if __name__ == "__main__":
    typer.run(compare)
