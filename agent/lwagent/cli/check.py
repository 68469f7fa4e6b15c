"""`lwagent check`."""

import os

from lwagent.cli.options import ConfigOption
from lwagent.values.errors import InputError
from lwagent.values.places import USUAL_CONFIGURATION


def check(config: ConfigOption = USUAL_CONFIGURATION) -> None:
    """Validate a configuration, with its files and models, without starting."""
    from lwagent.config.loading import load_configuration
    from lwagent.daemon.control import state_folder_of
    from lwagent.daemon.plant import ENGINES, assemble

    configuration, state = load_configuration(config), state_folder_of(config)
    nearest = next(path for path in (state, *state.absolute().parents) if os.access(path, os.F_OK))
    if not nearest.is_dir():
        with configuration.at("state_dir"):
            raise InputError(f"{nearest} is a file. Name a folder.")
    # An engine that another user built there, such as root, the agent could not renew.
    is_own = os.access(state, os.W_OK) and state.stat().st_uid == os.geteuid()
    plant = assemble(configuration, state / ENGINES if is_own else None)
    print(f"{config} is good: {plant.summary}.")
