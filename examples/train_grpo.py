"""Two steps of GRPO against `arena serve`, on the CPU. It shows the plumbing: a model this small learns nothing here.

    ARENA_TOKEN=... arena serve grocery-store-runs --size demo --port 8000

Then, in an environment that needs `trl` and `openenv` but not or-arena:

    ARENA_TOKEN=... python examples/train_grpo.py http://127.0.0.1:8000
"""

import os
import sys
from tempfile import mkdtemp

import torch
from datasets import Dataset
from openenv.core import GenericEnvClient
from trl import GRPOConfig, GRPOTrainer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEM = "You work at a Linux machine. Reply with one bash command at a time, and nothing else."
TURNS, TOKENS_A_TURN, CHARACTERS_SHOWN = 2, 12, 300  # All three are tiny, so that a CPU can keep up.


def play(seed, trainer):
    """One session: the prompt's tokens, the tokens after it, which of those the model wrote, and the reward."""
    tokenizer, model = trainer.processing_class, trainer.model
    headers = {"Authorization": f"Bearer {os.environ['ARENA_TOKEN']}"}
    with GenericEnvClient(sys.argv[1], headers=headers, message_timeout_s=3700).sync() as env:
        step = env.reset(seed=seed)
        opening = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": shown(step)}]
        prompt = tokenizer.apply_chat_template(opening, add_generation_prompt=True, return_dict=False)
        completion, own = [], []
        for turn in range(TURNS):
            if step.done:
                break
            if turn:  # In ChatML, which is this model's template.
                closing = "" if completion[-1] == tokenizer.eos_token_id else "<|im_end|>"
                heard = tokenizer.encode(
                    f"{closing}\n<|im_start|>user\n{shown(step)}<|im_end|>\n<|im_start|>assistant\n"
                )
                completion, own = completion + heard, own + [0] * len(heard)
            so_far = torch.tensor([prompt + completion], device=model.device)
            written = model.generate(so_far, max_new_tokens=TOKENS_A_TURN, do_sample=True, top_k=0)
            said = written[0, so_far.shape[1] :].tolist()
            completion, own = completion + said, own + [1] * len(said)
            step = env.step({"command": tokenizer.decode(said, skip_special_tokens=True)})
        while not step.done:  # A submission comes back once if there is a notice to read.
            step = env.step({"submit": True})
    if step.reward is None:  # A fault says nothing of the policy, so it must not be trained on as a zero.
        raise RuntimeError(step.observation["output"])
    return prompt, completion, own, step.reward


def shown(step):
    return step.observation["output"][:CHARACTERS_SHOWN]


def rollouts(seeds, trainer):
    """TRL repeats each prompt for its group, so the sessions of a group play the same variant."""
    columns = zip(*(play(int(seed), trainer) for seed in seeds), strict=True)
    return dict(zip(("prompt_ids", "completion_ids", "env_mask", "z"), map(list, columns), strict=True), logprobs=None)


def arena_reward(z, **_):
    return z


if __name__ == "__main__":
    config = GRPOConfig(
        mkdtemp(),
        max_steps=2,
        num_generations=2,
        per_device_train_batch_size=2,
        gradient_checkpointing=False,
        use_cpu=True,
        bf16=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    seeds = Dataset.from_dict({"prompt": ["0", "0"]})  # One variant. `arena task pool` makes more.
    GRPOTrainer(MODEL, arena_reward, config, train_dataset=seeds, rollout_func=rollouts).train()
