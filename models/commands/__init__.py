"""The `models` command. Each subcommand imports what it needs only when it runs."""

import typer

from models.commands.evaluate import evaluate
from models.commands.refine import refine
from models.commands.train_eib import eib

train = typer.Typer(
    help="Train a model. Run the same command again to resume.", no_args_is_help=True
)
train.command()(eib)

app = typer.Typer(
    help="Train, run and score models that mend explanations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(train, name="train")
app.command()(refine)
app.add_typer(evaluate, name="evaluate")
