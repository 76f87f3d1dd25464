import typer

from cbsnet.cli.benchmark_instances import benchmark_instances

if __name__ == "__main__":
    typer.run(benchmark_instances)
