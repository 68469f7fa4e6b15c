import pytest
import torch

from benchmarks.speed.__main__ import PARTS, main
from benchmarks.speed.arithmetic import FLOAT32, INT8, least_seconds
from benchmarks.speed.inputs import windows
from benchmarks.speed.rows import Row
from lwagent.inference.card import TENSORRT_GRAPH
from lwagent.values.choices import FrontEnd, NetworkKind
from lwmodels.export.graphs import int8_graphs
from lwmodels.networks.architecture import Architecture


@pytest.mark.parametrize("part", [part for part in PARTS if part != "daemon"])
def test_each_part_prints_rows_with_a_ratio(part, capsys):
    threads = torch.get_num_threads()
    main(["--only", part, "--quick"])
    torch.set_num_threads(threads)
    heading, _, *rows = (line.split("|") for line in capsys.readouterr().out.splitlines())
    assert {len(row) for row in rows} == {len(heading)}
    assert all(float(row[-2].strip(" x").replace(",", "")) > 0 for row in rows)


def test_a_ratio_above_one_means_that_lwagent_is_ahead():
    assert Row("a", "b", 0.0005, "c", 2).markdown() == "| a | b | 500 µs | c | 2 s | 4,000x |"
    assert Row("a", "b", 30, "c", 10, "windows/s", more_is_better=True).ratio == 3


def test_the_papers_8_bit_products_are_counted_as_by_hand():
    network = Architecture(NetworkKind.LWCONVFORMER, FrontEnd.POOLING, 32, 2, 1024, 4).build()
    graph = int8_graphs(network.eval(), windows(2))[TENSORRT_GRAPH]
    # Four branches of 16 channels with 9 taps, their mixing, then key, value, output and feed.
    by_hand = sum(
        tokens * 64 * (16 * 9 + size) + size**2 * (1 + tokens * 2.25)
        for tokens, size in ((128, 64), (64, 128), (32, 256))
    )
    assert least_seconds(graph, {INT8: 1, FLOAT32: float("inf")}) == by_hand
