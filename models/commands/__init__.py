"""The `models` command. Each subcommand imports what it needs only when it runs."""

import typer

from models.commands.evaluate import evaluate
from models.commands.explain import explain
from models.commands.extract import extract
from models.commands.refine import refine
from models.commands.study import study
from models.commands.train_eib import eib
from models.commands.train_filter import evaluate_filter, filter_
from models.commands.train_sparse_ib import sparse_ib
from models.commands.train_supervised import supervised

train = typer.Typer(
    help="Train a model. Run the same command again to resume.", no_args_is_help=True
)
train.command()(eib)
train.command()(sparse_ib)
train.command("filter")(filter_)
train.command()(supervised)
evaluate.command("filter")(evaluate_filter)

app = typer.Typer(
    help="Train, run and score models that mend explanations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(train, name="train")
app.command()(refine)
app.command()(extract)
app.command()(explain)
app.add_typer(evaluate, name="evaluate")
app.add_typer(study, name="study")
