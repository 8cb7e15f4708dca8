"""Inquiro, with its built-in tools on offer too."""

from common import Job, Run
from drivers import inquiro

from inquiro.tools import BUILTIN


def build(job: Job) -> Run:
    return inquiro.build(job, builtin=tuple(BUILTIN))
