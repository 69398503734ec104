"""An app with a package and a data file. To make it one file: apython --bundle examples/greeter -o greeter"""

import argparse

from greetings import greet

parser = argparse.ArgumentParser(description="Greet someone.")
parser.add_argument("name")
parser.add_argument("--shout", action="store_true")
options = parser.parse_args()
greeting = greet(options.name)
print(greeting.upper() if options.shout else greeting)
