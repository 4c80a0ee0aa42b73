"""The loop, on a network of one layer and a clock that moves only when a batch is made."""

import shutil
from dataclasses import replace
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pytest

from models_ml.cards import Card
from models_ml.training.plan import Cancelled, Plan
from models_ml.training.settings import DetectorSettings
from trials.errors import InputError
from trials.threads import in_order

STEP_S = 2


@pytest.fixture
def rig(monkeypatch, tmp_path):
    """`run` evolves and fits a layer to sum its colours. `tune` tells how near it came."""
    import torch
    from safetensors.torch import load_file

    from models_ml.training import evolution, fitting, journal, learner, plan

    clock = SimpleNamespace(now=0.0)
    clock.monotonic = lambda: clock.now
    for module in (evolution, fitting, journal, plan):
        monkeypatch.setattr(module, "time", clock)

    def headline(folder, images):
        assert set(images) == {"tune"}
        clock.now += 0.1 * len(images)
        return -float((load_file(folder / "model.safetensors")["weight"] - 1).abs().mean())

    monkeypatch.setattr(fitting, "headline", headline)

    def batch_of(rng):
        clock.now += STEP_S
        return {"images": torch.from_numpy(rng.normal(size=(2, 3, 4, 4)).astype(np.float32))}

    def loss_of(outputs, batch):
        wanted = torch.nn.functional.conv2d(batch["images"], torch.ones(1, 3, 2, 2))
        return (outputs.float() - wanted).square().mean()

    lesson = learner.Lesson(batch_of, loss_of, lambda *_: None, 20, ["tune"] * 10, ["val"] * 200)

    def run(name, minutes=10, stop_at_s=np.inf, resume=None, **settings):
        clock.now, told = 0, []
        torch.manual_seed(7 if resume else 0)
        model, settings = torch.nn.Conv2d(3, 1, 2), DetectorSettings(batch=2, **settings)
        asked = Plan(
            tmp_path / name, minutes, settings, seed=1, resume=resume, began_s=0,
            report=told.append, cancelled=lambda: clock.now >= stop_at_s,
            keep=lambda file: shutil.copy(file, tmp_path / "kept"),
        )  # fmt: skip
        training = {"minutes": minutes, "seed": 1, "settings": vars(settings)}
        book = journal.Journal.of(asked, Card("detector", [], 0.5, training))
        asked = book.resumed("detector", asked) if resume else asked
        best = evolution.evolve(model, lambda *_: lesson, asked.settings, asked, book)
        card = fitting.fit(model, book.card, lesson, replace(asked, settings=best), book)
        return SimpleNamespace(
            weights=model.weight.tolist(), training=card.training, told=told, best=best,
            seconds=clock.now,
        )  # fmt: skip

    return run


def test_a_run_learns_draws_its_curves_and_leaves_time_to_measure_the_model(rig):
    done = rig("whole", rate=0.1)
    curve = done.training["curve"]
    assert 600 - 25 < done.seconds < 600 - 15
    assert curve[-1]["loss"] < curve[0]["loss"] / 100
    assert 90 < len(curve) <= 101
    assert 8 <= sum("tune" in point for point in curve) <= 11
    assert [told.done for told in done.told] == sorted(told.done for told in done.told)


@pytest.mark.parametrize(
    ("stop_at_s", "settings"),
    [
        (30, {}),
        (30, {"optimiser": "sgd"}),
        (110, {"rounds": 4, "evolution_share": 0.1}),
        (270, {"rounds": 4, "evolution_share": 0.1}),
    ],
)
def test_a_run_that_is_cancelled_and_resumed_ends_with_the_same_weights(
    rig, tmp_path, stop_at_s, settings
):
    settings = {"minutes": 600, "epochs": 3, "rate": 0.05} | settings
    whole = rig("whole", **settings)
    with pytest.raises(Cancelled):
        rig("stopped", stop_at_s=stop_at_s, **settings)
    resumed = rig("elsewhere", resume=shutil.copy(tmp_path / "kept", tmp_path / "fetched"))
    assert resumed.weights == whole.weights
    assert resumed.training["rounds"] == whole.training["rounds"]
    assert resumed.training["images_seen"] == 60


def test_a_resumed_run_has_only_the_time_that_was_left(rig, tmp_path):
    with pytest.raises(Cancelled):
        rig("stopped", stop_at_s=400)
    resumed = rig("stopped", minutes=99, resume=tmp_path / "stopped/checkpoint.safetensors")
    assert 170 < resumed.seconds < 200
    assert resumed.training["curve"][0]["seconds"] == STEP_S


def test_evolution_cures_a_rate_that_is_too_low_within_its_share_of_the_time(rig):
    done = rig("evolved", minutes=30, rounds=100, evolution_share=0.5, rate=0.005)
    rounds = done.training["rounds"]
    assert 15 < len(rounds) < 25
    assert done.best.rate > 0.02
    assert max(tried["tune"] for tried in rounds) > rounds[0]["tune"] + 0.2
    assert done.training["curve"][0]["seconds"] < 910
    assert done.seconds < 1800


def test_a_file_that_is_no_checkpoint_is_named(rig, tmp_path):
    (tmp_path / "notes").write_text("no tensors")
    with pytest.raises(InputError, match="notes is not a checkpoint"):
        rig("out", resume=tmp_path / "notes")


def test_the_threads_that_feed_a_gpu_keep_the_batches_in_order():
    doubled = in_order(lambda step: step * 2, count(), threads=8, ahead=8)
    assert list(islice(doubled, 30)) == list(range(0, 60, 2))
