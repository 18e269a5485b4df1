"""The public benchmark's ledgers, in every form that its own simulator accepts."""

import json
import posixpath
import re
from typing import Any, Literal

import yaml
from msgspec import Struct, structs

from orsim.ledger import Fact, Ledger
from scenarios.files import Files

Names = str | list[str] | None
OUTPUT_FORMAT = "The output format: what to write in the output file, its JSON schema, fields and an example"


class _Environment(Struct):
    ledger_path: str | None = None
    refusal_messages: dict[str, str] | None = None


class _Config(Struct):
    client_persona: Any = None
    interaction_environment: _Environment | None = None


class _Unit(Struct):
    text: str


class _Anchor(Struct):
    verifier_rule_ids: Names = None
    rule_ids: Names = None
    objective_component: Names = None
    objective_components: Names = None


class _Fact(Struct):
    fact_id: str | None = None
    id: str | None = None
    slot_id: str | None = None
    statement: str | None = None
    description: str | None = None
    knowledge_owner: Literal["user", "dataset", "external_system", "or_expert"] = "user"
    in_brief: bool = False
    answer_units: str | _Unit | list[str | _Unit] | None = None
    rule_anchor: str | _Anchor | None = None


def read_ledger(files: Files) -> Ledger:
    folders = [name for name in ("simulator", "scenario") if files.under(name)]
    if len(folders) != 1:
        raise files.error("simulator", "a task has exactly one of the folders simulator/ and scenario/")
    config = _config(files, folders[0])
    environment = config.interaction_environment or _Environment()
    path = posixpath.normpath(f"{folders[0]}/{environment.ledger_path or 'interaction/ledger.json'}")
    if not path.startswith(f"{folders[0]}/"):
        raise files.error(folders[0], f"the ledger_path {environment.ledger_path!r} leads out of this folder")
    facts = files.parse(path, list[_Fact], _entries)
    persona = config.client_persona if isinstance(config.client_persona, str) else ""
    try:
        return Ledger(
            _with_output_format([*map(_fact, facts)], facts),
            persona=persona,
            refusals=environment.refusal_messages or {},
        )
    except ValueError as error:
        raise files.error(path, str(error)) from None


def _config(files: Files, folder: str) -> _Config:
    names = sorted(name for name in files.under(folder) if re.fullmatch(r"[^/]*config\.ya?ml", name))
    if not names:
        return _Config()
    own = f"{folder}_config.yaml"
    return files.parse(f"{folder}/{own if own in names else names[0]}", _Config, _yaml)


def _yaml(text: str) -> Any:
    try:
        return yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None


def _entries(text: str) -> Any:
    root = json.loads(text)
    facts = root.get("facts", root.get("ledger")) if isinstance(root, dict) else root
    if isinstance(facts, dict):
        return [{"id": name, **fact} if isinstance(fact, dict) else fact for name, fact in facts.items()]
    return facts


def _fact(fact: _Fact) -> Fact:
    if not (name := fact.fact_id or fact.id):
        raise ValueError("a fact has no fact_id")
    units = fact.answer_units if isinstance(fact.answer_units, list) else [fact.answer_units]
    texts = [(unit if isinstance(unit, str) else unit.text).strip() for unit in units if unit is not None]
    if not all(texts):
        raise ValueError(f"fact {name!r} has a blank answer unit")
    statement = fact.statement or fact.description or ""
    anchor = fact.rule_anchor if isinstance(fact.rule_anchor, _Anchor) else _Anchor(fact.rule_anchor)
    return Fact(
        id=name,
        text="\n".join(texts) or (statement if fact.knowledge_owner == "user" else ""),
        description=statement or _topic(fact.slot_id, name),
        owner="client" if fact.knowledge_owner == "user" else fact.knowledge_owner,
        in_brief=fact.in_brief,
        rules=_names(anchor.verifier_rule_ids or anchor.rule_ids),
        objective=_names(anchor.objective_components or anchor.objective_component),
    )


def _with_output_format(facts: list[Fact], entries: list[_Fact]) -> tuple[Fact, ...]:
    """No plan passes without this fact, so it is worded as it is asked for. Of several, it is the longest."""
    unworded = (fact for fact, entry in zip(facts, entries, strict=True) if not (entry.statement or entry.description))
    about_it = [fact for fact in unworded if re.search(r"output (schema|format|contract)", fact.description)]
    main = max(about_it, key=lambda fact: len(fact.text), default=None)
    return tuple(structs.replace(fact, description=OUTPUT_FORMAT) if fact is main else fact for fact in facts)


def _topic(slot: str | None, name: str) -> str:
    """Several facts may share a slot, so it takes the id too to tell them apart."""
    return ": ".join(dict.fromkeys(re.sub(r"[\W_]+", " ", words).strip() for words in (slot or name, name)))


def _names(names: Names) -> tuple[str, ...]:
    return tuple(filter(None, names if isinstance(names, list) else [names]))
