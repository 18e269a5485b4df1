"""What the arena asks of a Kubernetes cluster: an image, a pod, and two network policies."""

import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sandboxes.bubblewrap import cores_online, folder_mib
from sandboxes.extra_tools import compiler, compiler_name
from sandboxes.launchers._common import LABEL, Options, bare_root
from sandboxes.remote import in_container
from sandboxes.spec import COMPILER, RUNTIME, SPARE_MIB, TOOLBOX, WRITABLE, Report, Spec
from sandboxes.toolbox import toolbox, toolbox_name

Manifest = dict[str, Any]

NETWORK = f"{LABEL}-network"  # A label: "none" for sandboxes, and "probe" for the pods that test that.
EDITION = "/opt/edition"  # A link in the image, whose target is the names of its toolbox and compiler.
MOUNTS = "/mounts"
ONLINE = f"{LABEL}-cores-online"
LOCKED = {"readOnlyRootFilesystem": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


class KubernetesOptions(Options, frozen=True):
    image: str  # Made with `arena image`, and pushed to where the nodes can pull it.
    namespace: str | None = None
    context: str | None = None
    node_selector: dict[str, str] | None = None
    pull_secret: str | None = None


def edition() -> str:
    return f"{toolbox_name()}+{compiler_name()}"


def write_image(file: Path, report: Report) -> None:
    """A root file system with the toolbox and the compiler, as an archive for `podman import`. It blocks."""
    folders = {"": bare_root(), TOOLBOX: toolbox(report), COMPILER: compiler(report).folder}
    links = {"/etc/passwd": f"{RUNTIME}/passwd", "/etc/group": f"{RUNTIME}/group", EDITION: edition()}

    def as_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        return entry

    with tarfile.open(file, "x") as archive:
        for path, folder in folders.items():
            archive.add(folder, f".{path}", filter=as_root)
        for path, target in links.items():
            link = tarfile.TarInfo(f".{path}")
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)


def policies() -> Manifest:
    def policy(network: str, **allowed: object) -> Manifest:
        rules = {"podSelector": {"matchLabels": {NETWORK: network}}, "policyTypes": ["Ingress", "Egress"], **allowed}
        metadata = {"name": f"{LABEL}-{network}", "labels": {NETWORK: network}}
        return {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": rules}

    ours = [{"podSelector": {"matchExpressions": [{"key": NETWORK, "operator": "Exists"}]}}]
    items = [policy("none"), policy("probe", ingress=[{"from": ours}], egress=[{"to": ours}])]
    return {"apiVersion": "v1", "kind": "List", "items": items}


def pod(
    name: str, uid: int, network: str, spec: Spec, mounts: Mapping[str, str], options: KubernetesOptions
) -> Manifest:
    """`mounts` maps a path in the sandbox to one beneath MOUNTS, which is filled while a first container waits."""
    share, folders = spec.resources, {f"folder-{number}": path for number, path in enumerate((*WRITABLE, RUNTIME))}
    limits = {"memory": f"{share.memory_mib + SPARE_MIB}Mi"} | ({"cpu": str(share.cpus)} if share.cpus else {})
    resources = {"limits": limits, "requests": {"cpu": "100m"} | limits}
    online = cores_online(share)  # An annotation is the one way to put a small file in a pod with no other object.
    field = {"path": "online", "fieldRef": {"fieldPath": f"metadata.annotations['{ONLINE}']"}}
    common = {"image": options.image, "securityContext": LOCKED, "resources": resources}
    sandbox = common | {
        "name": "sandbox",
        "command": in_container(),
        "stdin": True,
        "stdinOnce": True,  # So that the supervisor hears the arena hang up.
        "volumeMounts": [
            *({"name": "cores", "mountPath": path, "subPath": "online", "readOnly": True} for path in online),
            *({"name": volume, "mountPath": path} for volume, path in folders.items()),
            *({"name": "mounts", "mountPath": path, "subPath": at, "readOnly": True} for path, at in mounts.items()),
        ],
    }
    loader = common | {
        "name": "loader",
        "command": ["timeout", "1h", "sh", "-c", f"until [ -e {MOUNTS}/loaded ]; do sleep 0.1; done"],
        "volumeMounts": [{"name": "mounts", "mountPath": MOUNTS}],
    }
    in_memory = {"medium": "Memory", "sizeLimit": f"{folder_mib(share)}Mi"}
    user = {"runAsUser": uid, "runAsGroup": uid, "runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "labels": {LABEL: spec.label, NETWORK: network},
            "annotations": {
                "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
                ONLINE: b"".join(online.values()).decode(),
            },
        },
        "spec": {
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "hostname": "sandbox",
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "nodeSelector": options.node_selector,
            "imagePullSecrets": [{"name": options.pull_secret}] if options.pull_secret else [],
            "securityContext": user,
            "initContainers": [loader] if mounts else [],
            "containers": [sandbox],
            "volumes": [
                {"name": "cores", "downwardAPI": {"items": [field]}},
                {"name": "mounts", "emptyDir": {}},
                *({"name": one, "emptyDir": in_memory} for one in folders),
            ],
        },
    }
