from lwagent.commissioning.brokers import usual_broker
from lwagent.mqtt.broker import free_port
from tests.rigs.broker import wait_until
from tests.rigs.command import daemon, write_configuration


def embedding(folder, port):
    sensors, points = {"s": {"type": "simulator"}}, {"end": {"sensor": "s"}}
    return write_configuration(folder, port, sensors, points, mqtt={"embedded": True, "port": port})


def test_a_board_with_a_broker_of_its_own_uses_that(tmp_path, mosquitto):
    assert usual_broker(tmp_path / "none.yaml", free_port()) == "embedded"
    assert usual_broker(tmp_path / "none.yaml", mosquitto.port) == "localhost"
    assert usual_broker(embedding(tmp_path, mosquitto.port), mosquitto.port) == "localhost"


def test_a_second_init_does_not_count_on_the_broker_of_the_agent_that_it_replaces(tmp_path):
    configuration = embedding(tmp_path, port := free_port())
    with daemon(configuration) as agent:
        wait_until(lambda: "Watching" in agent.log.read_text(), "the agent")
        assert usual_broker(configuration, port) == "embedded"
        configuration.write_text(configuration.read_text().replace("simulator", "misspelt"))
        assert usual_broker(configuration, port) == "embedded"
