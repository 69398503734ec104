"""Drive a Click inventory command line through thousands of valid and mistaken invocations."""

import random
import zlib
from collections import Counter

import click
from click.testing import CliRunner


@click.group(context_settings={"terminal_width": 70})
@click.option("-v", "--verbose", count=True, help="Say more.")
@click.pass_context
def stock(ctx, verbose):
    """Keep track of warehouse stock."""
    ctx.meta["verbose"] = verbose


@stock.command()
@click.argument("sku")
@click.option("--count", type=click.IntRange(1, 90), default=1, show_default=True)
@click.option("--site", type=click.Choice(["north", "south"]), envvar="STOCK_SITE", required=True)
@click.option("--due", type=click.DateTime(["%Y-%m-%d"]), default="2024-01-31")
@click.pass_obj
def add(store, sku, count, site, due):
    """Book COUNT units of SKU into a site."""
    store[sku, site] += count
    click.secho(f"{sku}@{site} now {store[sku, site]} (due {due:%d %b})", fg="green")


@stock.command()
@click.argument("sku")
@click.confirmation_option(prompt="Really discard?")
@click.pass_obj
def discard(store, sku):
    """Write off all northern stock of SKU."""
    if not store[sku, "north"]:
        raise click.ClickException(f"no stock of {sku}")
    click.echo(f"discarded {store.pop((sku, 'north'))}")


rng, store, runner = random.Random(6), Counter(), CliRunner()
codes, crc = Counter(), 0
for n in range(2000):
    sku = f"A{rng.randrange(40)}"
    args = rng.choice(
        [
            ["add", sku, "--count", str(rng.randrange(100)), "--due", f"2024-02-{n % 31 + 1:02}"],
            ["-vv", "add", sku, "--site=south"],
            ["add", sku, "--cuont", "2"],
            ["discard", sku],
            ["add", "--help"],
            ["--help"],
        ]
    )
    result = runner.invoke(
        stock,
        args,
        obj=store,
        input=rng.choice(["y\n", "n\n"]),
        color=True,
        env={"STOCK_SITE": "north"},
        catch_exceptions=False,
    )
    codes[result.exit_code] += 1
    crc = zlib.crc32(result.output.encode(), crc)
print("exit codes", sorted(codes.items()))
print("units held", store.total())
print("crc32 %08x" % crc)
