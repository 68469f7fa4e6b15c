"""`lwagent check`."""

from lwagent.cli.options import ConfigOption


def check(config: ConfigOption) -> None:
    """Validate a configuration, with its files and models, without starting."""
    from lwagent.config.loading import load_configuration
    from lwagent.daemon.plant import assemble

    print(f"{config} is good: {assemble(load_configuration(config)).summary}.")
