"""`report --sarif`, which is tested here since Python has a validator."""

import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import warpglass
from conftest import BUILD, COMMAND, ROOT

jsonschema = pytest.importorskip("jsonschema")

PROFILES = [
    "examples/recordings/transport.wgp",
    "examples/recordings/bottlenecks.wgp",
    "examples/recordings/timeline.wgp",
    "tests/python/recordings/fp32_products.wgp",
]


def results_of(profile, folder=ROOT):
    command = [*COMMAND, "report", "--sarif", profile]
    log = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    schema = json.loads((BUILD / "tools-python/sarif-schema.json").read_text())
    jsonschema.Draft7Validator(schema).validate(log)
    (run,) = log["runs"]
    assert {each["ruleId"] for each in run["results"]} == {
        rule["id"] for rule in run["tool"]["driver"]["rules"]
    }
    return run["results"]


def place_of(result):
    place = result["locations"][0]["physicalLocation"]
    return place["artifactLocation"]["uri"], place["region"]["startLine"]


@pytest.mark.parametrize("profile", PROFILES)
def test_it_has_the_advice_in_order_and_at_its_lines(profile):
    advice = warpglass.open(ROOT / profile).advice
    results = [each for each in results_of(profile) if each["level"] == "warning"][-len(advice) :]
    assert [each["ruleId"] for each in results] == [row["kind"] for row in advice]
    for result, row in zip(results, advice, strict=True):
        uri, line = place_of(result)
        assert (ROOT / unquote(urlparse(uri).path), line) == (
            (Path(ROOT, row["file"]).resolve(), row["line"]) if row["line"] else (ROOT / profile, 1)
        )


def test_a_loss_is_an_error_and_a_path_is_escaped(tmp_path):
    profile = tmp_path / "my run #1.wgp"
    shutil.copytree(ROOT / "examples/recordings/timeline.wgp", profile)
    file = next(profile.glob("*.wgc"))
    file.write_bytes(file.read_bytes()[:-2000])
    first = results_of(profile, tmp_path)[0]
    assert (first["level"], place_of(first)) == ("error", ("my%20run%20%231.wgp", 1))
    assert place_of(results_of(profile)[0])[0] == profile.as_uri()
