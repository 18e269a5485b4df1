"""A network plugin that stands in for Calico and its like, which come only as images.

It cuts off a new pod if the cluster has a policy that selects the pod by its labels and allows it no egress.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

config = json.load(sys.stdin)


def get(*what):
    kubectl = [config["kubectl"], "--kubeconfig", config["kubeconfig"], "--cache-dir=/run/kube"]
    return json.loads(subprocess.check_output([*kubectl, "get", *what, "--output=json"]))


def shuts_in(rules, labels):
    selected = rules["podSelector"].get("matchLabels", {}).items() <= labels.items()
    return selected and "Egress" in rules["policyTypes"] and not rules.get("egress")


if os.environ["CNI_COMMAND"] == "ADD" and not Path(config["off"]).exists():
    name = dict(pair.split("=") for pair in os.environ["CNI_ARGS"].split(";"))["K8S_POD_NAME"]
    found = get("pods,networkpolicies")["items"]
    [labels] = [item["metadata"]["labels"] for item in found if item["metadata"]["name"] == name]
    if any(shuts_in(item["spec"], labels) for item in found if item["kind"] == "NetworkPolicy"):
        inside = ["nsenter", f"--net={os.environ['CNI_NETNS']}"]
        subprocess.check_call([*inside, "ip", "route", "flush", "dev", os.environ["CNI_IFNAME"]])
json.dump(config.get("prevResult", {"cniVersion": "0.4.0", "supportedVersions": ["0.4.0"]}), sys.stdout)
