"""Batches, steps and pipelines, and the rules that every command shares."""

from gratum_cli.engine.batches import ABSENT, BATCH_ROWS, Batch, Column, Lines, Selection, Table, batches_of
from gratum_cli.engine.batches.comparing import column_keys, floats_are_exact, keys_against, ranks, row_keys
from gratum_cli.engine.commits.staging import Shared, Staged
from gratum_cli.engine.field_watch import FieldWatch
from gratum_cli.engine.inputs import Inputs, widen
from gratum_cli.engine.nesting.in_turn import InTurn
from gratum_cli.engine.pipeline import drain
from gratum_cli.engine.rejections import (
    CATEGORIES,
    DUPLICATE,
    FAULTS,
    IGNORE_ROW,
    INVALID_FORMAT,
    MISSING_DATA,
    REJECTION,
    RUNTIME_ERROR,
    SCRIPT_ERROR,
    Allowance,
    Rejected,
    Rejection,
    Rejections,
)
from gratum_cli.engine.scope import Scope, one_pipeline, shaped
from gratum_cli.engine.secrets import conceal, redact, secret_from
from gratum_cli.engine.step import (
    Batches,
    Context,
    Fold,
    Gather,
    Hazard,
    Learning,
    PureMap,
    Scan,
    Sink,
    Source,
    Step,
    requiring,
)
from gratum_cli.engine.words import Filled, split_pipelines

__all__ = [
    "ABSENT", "Allowance", "BATCH_ROWS", "Batch", "Batches", "CATEGORIES", "Column", "Context", "DUPLICATE",
    "FAULTS", "FieldWatch", "Filled", "Fold", "Gather", "Hazard", "IGNORE_ROW", "INVALID_FORMAT", "InTurn",
    "Inputs", "Learning", "Lines", "MISSING_DATA", "PureMap", "REJECTION", "RUNTIME_ERROR", "Rejected",
    "Rejection", "Rejections", "SCRIPT_ERROR", "Scan", "Scope", "Selection", "Shared", "Sink", "Source",
    "Staged", "Step", "Table", "batches_of", "column_keys", "conceal", "drain", "floats_are_exact",
    "keys_against", "one_pipeline", "ranks", "redact", "requiring", "row_keys", "secret_from", "shaped",
    "split_pipelines", "widen",
    # Modules, which are loaded only where they are used:
    "batches", "channel", "commits", "joining", "nesting", "passing", "patterned", "picking", "profiling",
    "sorting", "spool", "workers",
]  # fmt: skip
