"""What a job makes of the output of an earlier run: resume it, accept it as finished, or refuse."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from scibrief.errors import ScibriefError, UsageError
from scibrief.identity import stable_hash
from scibrief.stages.resumable.fingerprint import Fingerprint, first_difference
from scibrief.stages.resumable.output import JobOutput

_Report = TypeVar("_Report", bound=BaseModel)


def interrupted_work(
    output: JobOutput, job: Fingerprint, overwrite: bool, updating: bool = False
) -> dict[str, Any] | None:
    """What an interrupted run of this same job had staged."""
    if (plan := output.journal.read_plan()) is None:
        return None
    if (difference := first_difference(plan["job"], job)) is None:
        return plan["staged"]
    if overwrite:
        return None
    raise UsageError(
        f"{output} is half-finished by another job: {difference}. "
        f"Run that job again to finish it, or delete {output.journal.folder} to abandon it"
        + ("" if updating else ", or start afresh with --overwrite")
    )


def refuse_foreign_folder(output: JobOutput) -> None:
    if output.is_foreign_folder():
        raise UsageError(f"{output} holds other files: name an empty folder, or add --overwrite to join them")


def finished_report(
    output: JobOutput,
    job: Fingerprint,
    sizes: Mapping[str, int],
    document: Mapping[str, Any] | None,
    report_type: type[_Report],
    remedy: str,
) -> _Report | None:
    """The report if the files of these `sizes` are this job's. Refuses to let a run replace any others."""
    if not sizes:
        return None
    if document and (document.get("job"), document.get("files")) == (stable_hash(job), sizes):
        try:
            return report_type.model_validate(document)
        except ValidationError:
            raise ScibriefError(f"{output.report} is damaged: {remedy}") from None
    existing = output if output.files() else ", ".join(sizes)
    raise UsageError(f"{existing} exists, and is not the result of this input and these settings: {remedy}")
