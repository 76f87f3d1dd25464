import typer

from cbsnet.cli.main import train

if __name__ == "__main__":
    typer.run(train)
