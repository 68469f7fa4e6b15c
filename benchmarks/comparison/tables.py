"""The results as Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev

from benchmarks.comparison.contenders import ABLATIONS, MAIN, Contender
from benchmarks.comparison.protocols import BY_TIME, CWRU, UNSEEN, Protocol
from benchmarks.comparison.trial import NEXT_DOOR, OVER_A_SECOND, Trial
from lwagent.inference.card import CPU_GRAPH, PLAIN_GRAPH
from lwmodels.evaluation import NOISE_LEVELS
from lwmodels.interference import WAVEFORMS

Results = Mapping[str, Mapping[str, float]]

LEVELS = {f"{level:g}": f"λ = {level:g}" for level in NOISE_LEVELS}
INTERFERENCE = {name: name.capitalize() for name in (*WAVEFORMS, NEXT_DOOR)}


def tables(trials: Sequence[Trial], results: Results) -> str:
    def cells(contender: Contender, protocol: Protocol, columns: Iterable[str]) -> list[str]:
        keys = [t.key for t in trials if (t.contender, t.protocol) == (contender, protocol)]
        return [
            _spread([results[key][c] for key in keys if c in results.get(key, ())]) for c in columns
        ]

    def accuracies(protocols: Sequence[Protocol], columns: Mapping[str, str]) -> str:
        pairs = dict.fromkeys(
            (p, t.contender) for p in protocols for t in trials if t.protocol == p
        )
        rows = [
            [p.name, c.name, *cells(c, p, columns)] for p, c in pairs if p in UNSEEN or c in MAIN
        ]
        return _table(["Data", "Network", *columns.values()], rows)

    ablations = [
        [
            contender.name,
            *cells(contender, CWRU, LEVELS),
            *_costs(results.get(contender.name), contender.budget),
        ]
        for contender in (*MAIN, *ABLATIONS)
        if Trial(contender, CWRU) in trials
    ]
    costs = ["Parameters, M", "MACs, M", "Training steps, s", "Plain ONNX, µs", "INT8, µs"]
    return "\n\n".join(
        [
            accuracies((*BY_TIME, *UNSEEN), LEVELS | {OVER_A_SECOND: "λ = 0.4, over 1 s"}),
            accuracies(BY_TIME, INTERFERENCE),
            _table(["Network", *LEVELS.values(), *costs], ablations),
        ]
    )


def _spread(shares: Sequence[float]) -> str:
    if not shares:
        return ""
    return f"{100 * fmean(shares):.1f}" + (f" ± {100 * stdev(shares):.1f}" if shares[1:] else "")


def _costs(costs: Mapping[str, float] | None, budget: int) -> list[str]:
    if not costs:
        return [""] * 5
    return [
        f"{costs['parameters'] / 1e6:.3f}",
        f"{costs['macs'] / 1e6:.1f}",
        f"{costs['training_s_a_window'] * budget:.0f}",
        *(f"{costs[name] * 1e6:.0f}" if name in costs else "" for name in (PLAIN_GRAPH, CPU_GRAPH)),
    ]


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows))
