import typer

from cbsnet.cli.main import benchmark_fps

if __name__ == "__main__":
    typer.run(benchmark_fps)
