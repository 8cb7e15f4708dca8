"""Inquiro, saving a record of each run."""

from common import Job, Run
from drivers import inquiro


def build(job: Job) -> Run:
    return inquiro.build(job, record=True)
