"""SQL jobs: phases that run in order inside one database, the main one in windows."""

from gratum_cli.etl.job import chosen_phases, parse_job
from gratum_cli.etl.plan import Plan
from gratum_cli.etl.runner import run_job

__all__ = ["job", "Plan", "chosen_phases", "parse_job", "run_job"]
