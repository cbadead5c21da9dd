"""The starter that entrants download: a Python bot, beside this contest's limits and ruleset."""

import io
import zipfile

import yaml

from referee.config.ruleset_file import ruleset_as_file
from referee.model.settings import GameSettings
from referee.store.stored_json import limits_to_json
from referee.util.shipped import starter_files


def starter_zip(game_settings: GameSettings) -> bytes:
    terms = {
        "players": game_settings.players,
        "ruleset": "ruleset.yaml",
        "limits": limits_to_json(game_settings.limits),
    }
    files = {f"mybot/{name}": text for name, text in starter_files("python").items()}
    files["tournament.yaml"] = yaml.safe_dump(terms | {"bots": []}, sort_keys=False)
    files["ruleset.yaml"] = ruleset_as_file(game_settings.ruleset)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(f"starter/{name}", text)
    return data.getvalue()
