"""A sweep's items, and the result that names theirs."""

from dataclasses import dataclass
from typing import Any

from hwlab.files import digest
from hwlab.steps.running.job import Job
from hwlab.steps.store import codec
from hwlab.steps.store.lookup import Lookup
from hwlab.steps.tracing.inputs import Inputs, World, merged


@dataclass
class Sweep:
    keys: bytes  # as a payload: those of the dict, or None for a list
    items: list[Job]
    inputs: Inputs  # behind the list of items, if the step that makes it is not stored

    def gathered(self, lookup: Lookup) -> dict[str, Any]:
        """What is known about the whole, once every item has its result."""
        results = [result for job in self.items if (result := lookup.find(job.key))]
        abouts = [result.about for result in results]
        digests = [about["digest"] for about in abouts]
        return {
            "kind": "list" if codec.decode(self.keys) is None else "dict",
            "classes": sorted({tuple(kind) for about in abouts for kind in about["classes"]}),
            "holds_code": any(about["holds_code"] for about in abouts),
            "seconds": sum(about["seconds"] for about in abouts),
            "digest": digest([digest(self.keys), digests]),
            "inputs": merged([self.inputs, *(about["inputs"] for about in abouts)]),
            "outputs": _last_written([about["outputs"] for about in abouts], lookup.world),
            "products": _last_written([about["products"] for about in abouts], lookup.world),
            "items": [result.name for result in results],
            "item_keys": [job.key for job in self.items],
            "item_digests": digests,
        }


def _last_written(many: list[Inputs], world: World) -> Inputs:
    """Items run in any order. So a file that several write may be as any of them left it."""
    files: Inputs = {}
    for written in many:
        files |= {name: state for name, state in written.items() if name not in files or state == world.state(name)}
    return files
