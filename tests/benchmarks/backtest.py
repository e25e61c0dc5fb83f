"""Scores the replay on real compactions.

    BRIMFUL_BENCH_SOURCE=ROOT python -m tests.benchmarks.backtest

Each session is cut just before a real compaction. From there the replay predicts the cost of that
compaction and of the next 30 requests. It knows the compactions that the same project had before
the cut, and nothing else about compactions. It is scored twice:

- "same work" is told what each later request added and wrote, as a saving's replay is. The files
  that were really read again are taken out, and the replay must put in its own figure for them.
- "blind" is told only how many requests follow. It takes each to be the mean of those before.

Old clients do not record the summary call. Its cost is then left out of both sides.
"""

import os
import statistics
import tempfile

from msgspec.structs import replace

from brimful.analysis.savings import compacting
from brimful.analysis.savings.replay import Scenario, replay
from brimful.analysis.savings.timeline import Timeline, reached
from brimful.services.history.history import Filter
from brimful.services.savings.material import gather
from brimful.services.savings.threads import Threads
from brimful.services.session.queries import finished, read_history
from brimful.services.workspace import Workspace
from tests.benchmarks import corpus

AHEAD, FEWEST = 30, 10


def continued(last, steps, context, growths):
    """The steps as they would have been recorded with no compaction."""
    for step, growth in zip(steps, growths, strict=True):
        held, context = last.request.context, context + growth
        read = max(0, held - step.request.input) if step.hit else step.request.cache_read
        write = max(0, context - read - step.request.input)
        request = replace(
            step.request,
            context=context,
            cache_read=read,
            cache_write_5m=0 if step.hour else write,
            cache_write_1h=write if step.hour else 0,
        )
        yield (last := replace(step, request=request, compaction=None))


def predicted(timeline, index, steps, growths, known):
    """Of the `steps` that follow a compaction before the step at `index`."""
    last, before = timeline.steps[index - 1], reached(timeline.steps[index].compaction)
    before = max(before, last.request.context + 1)
    steps = [replace(steps[0], hit=True), *steps[1:]]
    later = list(continued(last, steps, before, [0, *growths]))
    opening = replace(last, usd=0, compaction=None)
    thread = Timeline("", "", start=timeline.start)
    thread.read_steps_with(lambda: [opening, *later])
    thread.peaks = {step.model: later[-1].request.context for step in later}
    usd = replay(thread, Scenario(limits=dict.fromkeys(thread.peaks, before - 1)), known).usd
    return usd - known.summary_usd(later[0], last.request.context, True)


def same_work(steps, reread):
    growths = [b.request.context - a.request.context for a, b in zip(steps, steps[1:])]  # noqa: B905, RUF007
    fresh = max(0, 1 - reread.tokens / max(1, sum(growths)))
    return [round(growth * fresh) for growth in growths]


def blind(timeline, index, count):
    earlier = [step for step in timeline.steps[1:index] if not step.compaction]
    pairs = zip(timeline.steps[: index - 1], timeline.steps[1:index], strict=True)
    growths = [max(0, b.request.context - a.request.context) for a, b in pairs]
    output = round(statistics.mean(step.request.output for step in earlier))
    last = timeline.steps[index - 1]
    usual = replace(last, request=replace(last.request, output=output), hit=True, gap=0)
    return [usual] * count, [round(statistics.mean(growths))] * (count - 1)


def cases(material):
    for site in material.sites:
        for timeline in site.mains:
            loadout = material.loadouts.get(timeline.session)
            cuts = [n for n, step in enumerate(timeline.steps) if step.compaction]
            for index, end, reread in zip(
                cuts, [*cuts[1:], None], loadout.rereadings if loadout else (), strict=False
            ):
                yield site.project_of(timeline), timeline, index, end, reread


def knowledge(found, project, time):
    """What the project's compactions before that time teach."""
    threads, rereadings = [], []
    for other, timeline, index, _, reread in found:
        step = timeline.steps[index]
        if other == project and step.request.time < time:
            own = [each for each in timeline.restarts if each.compaction == step.compaction]
            threads.append(Timeline("", "", start=timeline.start, restarts=own))
            rereadings.append(reread)
    return compacting.learn(threads, rereadings)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BRIMFUL_HOME"] = scratch
        with Workspace([corpus.source()]) as workspace:
            history = read_history(workspace, Filter())
            work = gather(history, history.sessions, Threads(workspace), parallel=False)
            material = finished(work)
    found, errors = list(cases(material)), {"same work": [], "blind": []}
    for project, timeline, index, end, reread in found:
        steps = timeline.steps[index:end][:AHEAD]
        real = sum(step.usd for step in steps)
        if len(steps) < FEWEST or index < 3 or not real:
            continue
        known = knowledge(found, project, steps[0].request.time)
        guesses = {
            "same work": predicted(timeline, index, steps, same_work(steps, reread), known),
            "blind": predicted(timeline, index, *blind(timeline, index, len(steps)), known),
        }
        for name, usd in guesses.items():
            errors[name].append(usd / real - 1)
        scores = ", ".join(f"{name} {own[-1]:+.0%}" for name, own in errors.items())
        print(f"{timeline.session[:8]}, {len(steps)} requests, ${real:.2f}: {scores}")
    print(f"{len(errors['blind'])} of {len(found)} compactions have {FEWEST} requests after them.")
    for name, own in errors.items():
        if own:
            sizes = list(map(abs, own))
            print(
                f"{name}: median error {statistics.median(sizes):.1%}, largest {max(sizes):.0%}, "
                f"median bias {statistics.median(own):+.1%}"
            )
    print("All of these compactions give", material.compacting)


if __name__ == "__main__":
    main()
