"""Auditing knowledge_base.md as it is on disk."""

from contextlib import nullcontext
from dataclasses import dataclass, field

from kbcrawler.company.audit.check import Audit
from kbcrawler.company.audit.findings import Finding, Level
from kbcrawler.files import read_saved, replacing
from kbcrawler.publishing.document import Recipe
from kbcrawler.publishing.outputs import DOCUMENT_FILE, keep_copy
from kbcrawler.store.database import Store
from kbcrawler.store.lock import writing
from kbcrawler.store.versions import current


@dataclass
class Audited:
    """An audit's result. After a fix, `findings` are the new file's and `copy` is the old one."""

    ok: bool
    findings: list[Finding]
    fixed: list[Finding] = field(default_factory=list)
    copy: str | None = None


def audit_file(store: Store, *, fix: bool) -> Audited:
    """Check knowledge_base.md against the site, and with `fix` rewrite its faulty sections."""
    path = store.folder / DOCUMENT_FILE
    with writing(store.folder) if fix else nullcontext():
        version = current(store)
        text = read_saved(path)
        recipe = Recipe.of(version)
        audit = Audit(recipe.build(version, version), recipe.site(version))
        findings = audit.findings(text)
        faults = [finding for finding in findings if finding.level is Level.FAULT]
        if not (fix and faults):
            return Audited(not faults, findings)
        mended = audit.mended(text, findings)
        copy = keep_copy(path)
        # Not recorded as an output: what is left of the user's text is still theirs to keep.
        with replacing(path) as file:
            file.write(mended.encode())
        findings = audit.findings(mended)
        return Audited(
            all(f.level is not Level.FAULT for f in findings), findings, faults, copy.name
        )
