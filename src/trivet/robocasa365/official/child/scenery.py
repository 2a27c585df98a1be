"""A compiled kitchen's appearance as plain arrays, for a renderer in another process. Sites follow the geoms."""

from __future__ import annotations

from typing import Any

import numpy as np

_FIELDS = {
    "mesh": "vertadr vertnum faceadr facenum normaladr normalnum texcoordadr texcoordnum "
    "vert normal texcoord face facenormal facetexcoord",
    "tex": "type height width nchannel adr data",
    "mat": "texid texuniform texrepeat emission specular shininess reflectance rgba",
    "light": "active castshadow attenuation cutoff exponent ambient diffuse specular",
    "cam": "fovy",
}
HIDDEN_GROUP = 5
OPAQUE_FROM_ALPHA = 0.995


def describe(model: Any, options: Any) -> dict[str, Any]:
    """What stays the same all through an episode."""
    arrays = {
        f"{kind}_{field}": getattr(model, f"{kind}_{field}")
        for kind, fields in _FIELDS.items()
        for field in fields.split()
    }
    shown = np.concatenate([options.geomgroup[model.geom_group], options.sitegroup[model.site_group]])
    arrays |= {
        "geom_group": np.where(shown, 0, HIDDEN_GROUP),
        "geom_type": np.concatenate([model.geom_type, model.site_type]),
        "geom_matid": np.concatenate([model.geom_matid, model.site_matid]),
        "geom_dataid": np.concatenate([model.geom_dataid, np.full(model.nsite, -1)]),
        "geom_aabb": model.geom_aabb,
    }
    headlight = model.vis.headlight
    return {
        "arrays": arrays,
        "cameras": [model.camera(camera).name for camera in range(model.ncam)],
        "directional_lights": model.light_directional,
        "headlight": {name: getattr(headlight, name) for name in ("active", "ambient", "diffuse", "specular")},
        "extent": model.stat.extent,
        "clipping": [model.vis.map.znear, model.vis.map.zfar],
    }


def moment(model: Any, frame: dict[str, Any]) -> dict[str, Any]:
    """What may change from frame to frame."""
    arrays = {"geom_size": model.geom_size, **frame}
    for field in ("xpos", "xmat", "rgba", "size"):
        arrays[f"geom_{field}"] = np.concatenate([arrays[f"geom_{field}"], arrays.pop(f"site_{field}")])
    return arrays
