"""Working offline."""

import os
import shutil
from pathlib import Path

from huggingface_hub import constants

from steerableplex.config import SpeechSettings
from steerableplex.demo.bundled import DEFECT_SCENARIOS
from steerableplex.runner.fetching import fetch_models
from steerableplex.services.models.converted import converted
from tests.programs import free_port, steerableplex


def restored_cache(folder, *models):
    """Some of our models at another path and with other times, as a CI cache or an image has them."""
    fetch_models(SpeechSettings(), ["john", "linda"])

    def connection(source, copy):
        if source.endswith("model.safetensors"):  # Only its size is read, unless it is converted again.
            Path(copy).touch()
            os.truncate(copy, Path(source).stat().st_size)
        else:
            Path(copy).symlink_to(Path(source).resolve())

    for model in models:
        name = f"models--{model.replace('/', '--')}"
        shutil.copytree(Path(constants.HF_HUB_CACHE, name), folder / name, copy_function=connection)
    return {"HF_HUB_CACHE": str(folder), "HF_HUB_OFFLINE": "1"}


def test_offline_a_run_without_the_second_stt_model_is_refused_before_any_call(tmp_path):
    offline = restored_cache(tmp_path / "hub", SpeechSettings().stt, "rhasspy/piper-voices")
    flags = ["--agent", f"ws://127.0.0.1:{free_port()}", "--out", tmp_path / "out"]
    run = steerableplex("run", DEFECT_SCENARIOS / "quantity.yaml", *flags, env=offline)
    assert (run.returncode, (tmp_path / "out").exists()) == (3, False)
    assert f"{SpeechSettings().second_stt} is not in" in run.stderr
    assert "steerableplex download" in run.stderr


def test_a_hub_that_cannot_be_reached_is_named_in_one_line(tmp_path):
    nowhere = {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    run = steerableplex("download", env=nowhere | {"HF_HUB_OFFLINE": "0"})
    (said,) = run.stderr.splitlines()
    assert (run.returncode, "the hub cannot be reached" in said) == (3, True), said


def test_download_converts_what_a_restored_cache_lacks_and_nothing_else(tmp_path):
    speech = SpeechSettings()
    offline = restored_cache(tmp_path / "hub", speech.stt, speech.second_stt, "rhasspy/piper-voices")
    assets = tmp_path / "assets/steerableplex/whisper/int8"
    assets.mkdir(parents=True)
    second = converted(speech.second_stt)
    (assets / second.name).symlink_to(second)
    (weights,) = (tmp_path / "hub").glob("*whisper-base/snapshots/*/model.safetensors")
    weights.unlink()
    weights.symlink_to(Path(constants.HF_HUB_CACHE) / weights.relative_to(tmp_path / "hub"))
    offline["HF_ASSETS_CACHE"] = str(tmp_path / "assets")
    run = steerableplex("download", env=offline)
    converting, left_out = run.stderr.splitlines()
    assert (run.returncode, converting) == (0, f"Converting {speech.stt}")
    assert left_out.startswith("Kokoro's voices are left out.")
    assert (assets / converted(speech.stt).name / "model.bin").is_file()
