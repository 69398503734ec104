from importlib import resources


def greet(name: str) -> str:
    return resources.files(__name__).joinpath("template.txt").read_text().strip().format(name=name)
