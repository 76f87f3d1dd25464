import typer

from cbsnet.cli.main import benchmark_training

if __name__ == "__main__":
    typer.run(benchmark_training)
