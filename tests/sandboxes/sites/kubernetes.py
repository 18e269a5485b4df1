"""A cluster of one node: etcd, the API server, the scheduler, a kubelet, containerd and runc."""

import hashlib
import json
import secrets
import shutil
import sys
import tarfile
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from tests.sandboxes.sites import Site, call, daemon, need, until
from tests.support import ROOT

IMAGE = "localhost/or-arena:test"
HOME = Path("/var/lib/cluster")  # In the lab, this is in memory.
POLICIES_OFF = HOME / "policies-off"
CONTAINERD = f"""
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {{ bin_dir = "{HOME}/plugins", conf_dir = "{HOME}/network" }}
"""
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "oomScoreAdj": 0,
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "failSwapOn": False,
    "makeIPTablesUtilChains": False,
    "evictionHard": {"memory.available": "1Mi"},
    "imageGCHighThresholdPercent": 100,
    "resolvConf": "",
}
# Left to itself, a kubelet changes the whole machine's kernel settings. It gets copies.
FENCED = """
mount --make-private /proc && mount --bind -o ro /proc/sys /proc/sys
for setting in kernel/panic kernel/panic_on_oops vm/overcommit_memory; do
    copy=$(mktemp -p /run) && cat /proc/sys/$setting > $copy && mount --bind $copy /proc/sys/$setting
done
exec "$@"
"""


@contextmanager
def site(folder):
    need("etcd", "kube-apiserver", "kube-scheduler", "kubelet", "kubectl", "containerd", "runc", root=True, lab=True)
    HOME.mkdir()
    env = {"KUBECONFIG": str(HOME / "kubeconfig"), "KUBECACHEDIR": "/run/kube"}
    kubectl = partial(call, "kubectl", env=env)
    with ExitStack() as stack:

        def start(name, *argv):
            stack.enter_context(daemon(folder / f"{name}.log", *argv))

        start_control_plane(start, kubectl)
        start_node(start)
        until(lambda: " Ready" in kubectl("get", "nodes", "--no-headers"), 90)
        sever, remains = lambda: kubectl("delete", "pods", "--all"), lambda: kubectl("get", "pods", "--output=name")
        yield Site("kubernetes", sever, remains, {"image": IMAGE}, env, kubectl)


def start_control_plane(start, kubectl):
    token = secrets.token_hex()
    (HOME / "tokens").write_text(f"{token},tester,1,system:masters\n")
    call("openssl", "genrsa", "-out", HOME / "key")
    start("etcd", "etcd", f"--data-dir={HOME}/etcd")
    start(
        "api",
        *("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--advertise-address=10.231.0.1"),
        *(f"--cert-dir={HOME}", f"--token-auth-file={HOME}/tokens", "--service-cluster-ip-range=10.233.0.0/24"),
        *(f"--service-account-key-file={HOME}/key", f"--service-account-signing-key-file={HOME}/key"),
        *("--service-account-issuer=test", "--kubelet-preferred-address-types=InternalIP"),
        "--disable-admission-plugins=TaintNodesByCondition",  # No controller runs that would lift the taint.
    )
    server = ("--server=https://10.231.0.1:6443", f"--certificate-authority={HOME}/apiserver.crt")
    kubectl("config", "set-cluster", "test", *server)
    kubectl("config", "set-credentials", "tester", f"--token={token}")
    kubectl("config", "set-context", "test", "--cluster=test", "--user=tester")
    kubectl("config", "use-context", "test")
    until(lambda: kubectl("create", "serviceaccount", "default"), 120)
    kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
    start("scheduler", "kube-scheduler", f"--kubeconfig={HOME}/kubeconfig", "--leader-elect=false", "--secure-port=0")


def start_node(start):
    shutil.copytree("/usr/lib/cni", HOME / "plugins")
    (HOME / "plugins" / "policy").write_text(
        f"#!{sys.executable}\n" + Path(__file__).with_name("policy_plugin.py").read_text()
    )
    (HOME / "plugins" / "policy").chmod(0o755)
    bridge = {"type": "bridge", "bridge": "pods", "ipam": {"type": "host-local", "subnet": "10.232.0.0/24"}}
    policy = {"kubectl": shutil.which("kubectl"), "kubeconfig": f"{HOME}/kubeconfig", "off": str(POLICIES_OFF)}
    network = {"cniVersion": "0.4.0", "name": "pods", "plugins": [bridge, {"type": "policy", **policy}]}
    (HOME / "network").mkdir()
    (HOME / "network" / "pods.conflist").write_text(json.dumps(network))
    (HOME / "containerd.toml").write_text(CONTAINERD)
    (HOME / "kubelet.json").write_text(json.dumps(KUBELET))
    start("containerd", "containerd", f"--config={HOME}/containerd.toml")
    load_image()
    start(
        "kubelet",
        *("unshare", "--mount", "--propagation=unchanged", "sh", "-ec", FENCED, "-", "kubelet", "--node-ip=10.231.0.1"),
        *(f"--config={HOME}/kubelet.json", f"--kubeconfig={HOME}/kubeconfig", "--hostname-override=node"),
        f"--volume-plugin-dir={HOME}/volumes",
    )


def load_image():
    """Wraps the product's root file system as an image, whose own command serves to hold a pod's namespaces."""
    call(sys.executable, "-m", "arena", "image", HOME / "root.tar", cwd=ROOT)
    with (HOME / "root.tar").open("rb") as layer:
        layers = {"type": "layers", "diff_ids": [f"sha256:{hashlib.file_digest(layer, 'sha256').hexdigest()}"]}
    config = {"os": "linux", "architecture": "amd64", "config": {"Cmd": ["/bin/sleep", "infinity"]}, "rootfs": layers}
    (HOME / "config.json").write_text(json.dumps(config))
    manifest = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["root.tar"]}]
    (HOME / "manifest.json").write_text(json.dumps(manifest))
    with tarfile.open(HOME / "image.tar", "x") as archive:
        for name in "manifest.json", "config.json", "root.tar":
            archive.add(HOME / name, name)
            (HOME / name).unlink()
    call("ctr", "--namespace=k8s.io", "images", "import", HOME / "image.tar")
    (HOME / "image.tar").unlink()
