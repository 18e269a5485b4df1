"""A pod for each session, reached through the user's own kubectl."""

import math
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any

import msgspec
import trio

from sandboxes import bubblewrap, sshd
from sandboxes.cached_folders import CachedFolder, packed
from sandboxes.host import WITHOUT_CGROUPS
from sandboxes.launchers._common import LABEL, Users, ask, decoded, first_line, new_name, python, require, tarred
from sandboxes.launchers._pod import EDITION, MOUNTS, NETWORK, KubernetesOptions, Manifest, edition, pod, policies
from sandboxes.launchers.local import Local
from sandboxes.remote import RemoteProcess, container_order, start_remote
from sandboxes.spec import COMPILER, Report, Resources, SandboxLost, SetupError, Spec

HOPELESS = (
    *("ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"),
    *("CreateContainerConfigError", "CreateContainerError"),
)
STATUS_SECONDS = 15  # A kubelet reports that a container has ended some time after its streams close.
LISTEN = f"""import os, socket, time
held = socket.create_server(("", 8080), family=socket.AF_INET6, dualstack_ipv6=True) if socket.has_dualstack_ipv6() \\
    else socket.create_server(("", 8080))
print(os.readlink("{EDITION}"), flush=True)
time.sleep(3600)"""
CONNECT = """import socket, sys
try: socket.create_connection((sys.argv[1], 8080), 5); print("open")
except OSError: print("shut")"""


class Kubernetes:
    def __init__(self, options: KubernetesOptions) -> None:
        self.jail = Local()  # Verifiers never leave the arena's machine.
        self.machines = ()
        self._options = options
        self._users = Users()
        self._report_queueing: Report | None = None  # Used once.
        chosen = {"namespace": options.namespace, "context": options.context}
        self._kubectl = ["kubectl", *(f"--{flag}={value}" for flag, value in chosen.items() if value)]

    async def prepare(self, label: str, resources: Resources, report: Report) -> dict[str, str]:
        await self.jail.prepare(label, resources, report)
        self._report_queueing = report
        try:
            await ask(*self._kubectl, "delete", "pods", f"--selector={LABEL}={label}", "--wait=false")
            await ask(*self._kubectl, "apply", "--filename=-", stdin=msgspec.json.encode(policies()))
            # Policies add up, so any other that allows some egress might allow it to a sandbox.
            for policy in (await self._get("networkpolicies", f"--selector=!{NETWORK}"))["items"]:
                if policy["spec"].get("egress"):
                    name = policy["metadata"]["name"]
                    raise SetupError(f"the network policy {name} allows egress; use a `namespace` without it")
            report("Checking, with three pods, that the cluster keeps sandboxes off its network")
            held = await self._probe(Spec(label, resources))
        except SandboxLost as error:
            raise SetupError(f"the cluster cannot run a sandbox: {error}") from None
        return (
            WITHOUT_CGROUPS | held | {"cpus": "the pod's request", "processes": "rlimit", "network": "network policy"}
        )

    def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AbstractAsyncContextManager[RemoteProcess]:
        return self._start(new_name(spec), "none", spec, runtime, sshd.ARGV)

    async def _probe(self, spec: Spec) -> dict[str, str]:
        """A cluster accepts policies even if nothing enforces them. So aim at a pod of ours, with and without."""
        small = Spec(spec.label, Resources(memory_mib=64))
        async with self._start(name := new_name(spec), "probe", small, {}, python(LISTEN)) as listener:
            if await first_line(listener) != edition():
                raise SetupError(f"{self._options.image} has another release's toolbox; make it with `arena image`")
            connect = python(CONNECT, (await self._get("pod", name))["status"]["podIP"])
            async with self._start(new_name(spec), "probe", small, {}, connect) as control:
                if await first_line(control) != "open":
                    raise SetupError("pods that may reach each other cannot, so the network policy cannot be checked")
            async with self._start(new_name(spec), "none", spec, {}, connect) as confined:
                if await first_line(confined) != "shut":
                    remedy = "It needs a network plugin that does, such as Calico or Cilium."
                    raise SetupError(f"the cluster does not enforce network policies: a sandbox got out. {remedy}")
                return confined.enforcement

    @asynccontextmanager
    async def _start(
        self, name: str, network: str, spec: Spec, runtime: Mapping[str, bytes], argv: Sequence[str]
    ) -> AsyncIterator[RemoteProcess]:
        async def exhausted() -> bool:
            with suppress(SandboxLost), trio.move_on_after(STATUS_SECONDS):
                while "terminated" not in (state := _state(await self._get("pod", name), "sandbox")):  # noqa: ASYNC110
                    await trio.sleep(1)
                return bool(state["terminated"].get("reason") == "OOMKilled")
            return False

        folders = await packed(
            {path: source for path, source in spec.mounts.items() if path != COMPILER}
        )  # The image has it.
        mounts = {path: f"{cached.folder.name}/{cached.member}" for path, cached in folders.items()}
        attach = [*self._kubectl, "attach", "--stdin", "--quiet", "--container=sandbox", name]
        with self._users.lend() as uid:
            manifest = msgspec.json.encode(pod(name, uid, network, spec, mounts, self._options))
            order = container_order(spec.resources, {**runtime, **bubblewrap.etc(uid)}, argv)
            try:
                await self._create(name, manifest)
                if folders:
                    await self._load(name, list(folders.values()))
                await self._running(name, "sandbox")
                async with start_remote(attach, order, f"pod {name}", exhausted=exhausted) as supervisor:
                    yield supervisor
            finally:
                with trio.move_on_after(10, shield=True), suppress(SandboxLost):
                    await ask(*self._kubectl, "delete", "pod", name, "--wait=false", "--ignore-not-found")

    async def _create(self, name: str, manifest: bytes) -> None:
        """A quota that is full is a queue. One that could never hold the pod is a fault."""
        pause = 0.25
        while True:
            try:
                await ask(*self._kubectl, "create", "--filename=-", stdin=manifest)
                return
            except SandboxLost as error:
                if not quota_is_only_full(str(error)):
                    raise
                self._queueing(f"Waiting for the quota to have room for pod {name}")
            await trio.sleep(pause := min(1.25 * pause, 15))

    def _queueing(self, text: str) -> None:
        if self._report_queueing:
            self._report_queueing(text)
            self._report_queueing = None

    async def _load(self, name: str, folders: Sequence[CachedFolder]) -> None:
        await self._running(name, "loader")
        inside = [*self._kubectl, "exec", "--stdin", "--container=loader", name, "--"]
        for folder in {one.folder for one in folders}:
            async with tarred(folder) as stream:
                unpack = ["tar", "-xpof", "-", "-C", MOUNTS, f"--one-top-level={folder.name}"]
                await ask(*inside, *unpack, stdin=stream, seconds=math.inf)
        # The loader ends at this, which may cut off the reply. If it is not heard, the pod fails within the hour.
        with suppress(SandboxLost):
            await ask(*inside, "touch", f"{MOUNTS}/loaded")

    async def _running(self, name: str, container: str) -> None:
        """Wait for as long as the pod is queued or its image is pulled."""
        pause = 0.25
        while "running" not in (state := _state(found := await self._get("pod", name), container)):
            stuck = state.get("waiting", {}).get("reason") in HOPELESS
            if stuck or "terminated" in state or found["status"].get("phase") == "Failed":
                cause = found["status"].get("message") or msgspec.json.encode(state).decode()
                raise SandboxLost(f"pod {name} did not start: {cause}")
            for condition in found["status"].get("conditions", ()):
                if condition.get("reason") == "Unschedulable":
                    self._queueing(f"Waiting for a node that can take pod {name}: {condition.get('message')}")
            await trio.sleep(pause := min(1.25 * pause, 15))

    async def _get(self, *what: str) -> Manifest:
        return msgspec.json.decode(await ask(*self._kubectl, "get", *what, "--output=json"), type=Manifest)


def quota_is_only_full(refusal: str) -> bool:
    """From "exceeded quota: NAME, requested: pods=1, used: pods=2, limited: pods=2": whether an empty one would do."""
    if "Operation cannot be fulfilled on resourcequotas" in refusal:  # Two pods were admitted at the same moment.
        return True
    found = re.search(r"exceeded quota: .*requested: (\S+), used: \S+, limited: (\S+)", refusal)
    if not found:
        return False
    requested, limited = (dict(pair.split("=") for pair in part.split(",")) for part in found.groups())
    return all(_quantity(requested[name]) <= _quantity(most) for name, most in limited.items())


def _quantity(text: str) -> float:
    number = text.rstrip("mkKMGTPEi")
    unit = text[len(number) :]
    power = "KMGTPE".index(unit[0].upper()) + 1 if unit not in ("", "m") else -len(unit)
    return float(number) * (1024.0 if unit.endswith("i") else 1000.0) ** power


def _state(found: Manifest, container: str) -> Manifest:
    statuses = [*found["status"].get("initContainerStatuses", ()), *found["status"].get("containerStatuses", ())]
    return next((status["state"] for status in statuses if status["name"] == container), {})


def launcher(options: Mapping[str, Any]) -> Kubernetes:
    require("kubectl", "Install it, and set it up for your cluster.")
    example = 'image = "registry.example.org/or-arena:1"  # See `arena image --help`.'
    return Kubernetes(decoded(options, KubernetesOptions, "kubernetes", example))
