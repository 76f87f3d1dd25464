import typer

from cbsnet.cli.benchmark_measure import benchmark_measure

if __name__ == "__main__":
    typer.run(benchmark_measure)
