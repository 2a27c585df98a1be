"""Opens stages as ovphysx's own samples do, with nothing of Trivet, and prints how far any body moves in 2 s."""

import json
import sys

import numpy as np
import ovphysx
import ovstage
from ovphysx.samples.python_samples.schema_support import physx_schema_paths
from ovphysx.types import SimObjectType


def positions(physx):
    found = []
    for kind in (SimObjectType.RIGID_BODY, SimObjectType.ARTICULATION_LINK):
        with physx.read_sync(kind, ["position"]) as result:
            found += [group.tensors[0].numpy().copy() for group in result.groups]
    return np.concatenate(found)


def watch(physx, path):
    stage = ovstage.Stage("stage")
    ovstage.population.open_usd(stage, path, ordinal=1, domains=ovstage.PopulationDomain.ALL)
    stage.advance_write_floor(ordinal=1).wait()
    physx.wait_task(physx.attach_ovstage(stage, read_ordinal=1))
    start, farthest_m = positions(physx), 0.0
    for step in range(1, 481):
        physx.step_sync(1 / 240)
        if step % 24 == 0:
            farthest_m = max(farthest_m, float(np.linalg.norm(positions(physx) - start, axis=1).max()))
    physx.wait_task(physx.detach_ovstage())
    stage.destroy()
    return {"bodies": len(start), "farthest_m": farthest_m}


if __name__ == "__main__":
    ovphysx.PhysX.set_cpu_mode(True)
    ovstage.population.register_usd_schemas([str(each) for each in physx_schema_paths()])
    engine = ovphysx.PhysX()
    print(json.dumps([watch(engine, path) for path in sys.argv[1:]]))
