import typer

from cbsnet.cli.main import evaluate

if __name__ == "__main__":
    typer.run(evaluate)
