"""The work of `synthesize` and `audit`: writing the company document again, and checking it."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from kbcrawler.company.audit.check import Audit
from kbcrawler.company.audit.findings import Finding, Level
from kbcrawler.files import read_saved, replacing
from kbcrawler.publishing.document import ModelUse, Recipe, add_document, reported_notes
from kbcrawler.publishing.outputs import DOCUMENT_FILE, back_up, pop_backup_names, write_outputs
from kbcrawler.publishing.publish import publish
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store, now, writer_lock
from kbcrawler.store.versions import current


@dataclass(frozen=True)
class SynthesisResult:
    """The result of `synthesize`. `copies` names the copies kept of edited files."""

    version: int
    changed: bool
    document: dict[str, Any]
    copies: list[str]


def synthesize(store: Store, use: ModelUse) -> SynthesisResult:
    """Write the company document again, and publish a new version if it differs.

    Either way, knowledge_base.md on disk is the published document afterwards.
    """
    started = now()
    with writer_lock(store.folder):
        before = current(store)
        recipe = Recipe.of(before)
        candidate = Candidate.copy_of(before)
        add_document(candidate, recipe, use)
        if not (changed := publish(candidate)):
            write_outputs(before, [DOCUMENT_FILE, "facts.json"])
        after = current(store)
        notes = reported_notes(after, since=started) or {}
        return SynthesisResult(after.number, changed, notes, pop_backup_names(store))


@dataclass
class AuditResult:
    """An audit's result. After a fix, `findings` are the new file's and `copy` is the old one."""

    ok: bool
    findings: list[Finding]
    fixed: list[Finding] = field(default_factory=list)
    copy: str | None = None


def audit_file(store: Store, *, fix: bool) -> AuditResult:
    """Check knowledge_base.md against the site, and with `fix` rewrite its faulty sections."""
    path = store.folder / DOCUMENT_FILE
    with writer_lock(store.folder) if fix else nullcontext():
        version = current(store)
        text = read_saved(path)
        recipe = Recipe.of(version)
        audit = Audit(recipe.build(version, version), recipe.site(version))
        findings = audit.findings(text)
        faults = [finding for finding in findings if finding.level is Level.FAULT]
        if not (fix and faults):
            return AuditResult(not faults, findings)
        mended = audit.mended(text, findings)
        copy = back_up(path)
        # Not recorded as an output: what is left of the user's text is still theirs to keep.
        with replacing(path) as file:
            file.write(mended.encode())
        findings = audit.findings(mended)
        return AuditResult(
            all(f.level is not Level.FAULT for f in findings), findings, faults, copy.name
        )
