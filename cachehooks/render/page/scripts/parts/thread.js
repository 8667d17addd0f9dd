// Unpacks a Timeline into series, and says what one of its calls was.

const callsOf = marks => marks.map(mark => mark.call)
const runningDollars = micros => runningTotals(micros.map(micro => micro ?? 0)).map(micro => micro / 1e6)

// Null where the recommendation would have changed nothing.
function unpackReplay({ usd, replayed }) {
  if (!usd || !replayed || (!replayed.shortenings.length && Math.abs(usd - replayed.usd) < HALF_A_CENT)) return null
  const context = runningTotals(replayed.context)
  const placed = one => (one.call > context.length ? { ...one, call: context.length, isLast: true } : one)
  return { context, shortenings: replayed.shortenings.map(placed), spent: runningDollars(replayed.micro_usd) }
}

function unpackThread(timeline, chosenCall) {
  const [context, read] = [runningTotals(timeline.context), runningTotals(timeline.read)]
  const missesAt = placed => call => placed.filter(miss => miss.call === call).map(miss => missOf(miss.id))
  const replayed = unpackReplay(timeline)
  const missedCalls = new Set(callsOf([...timeline.misses, ...timeline.subagent_misses]))
  return {
    ...timeline,
    context,
    read,
    uncached: context.map((size, index) => Math.max(0, size - read[index] - timeline.written[index])),
    clock: runningTotals(timeline.clock),
    spent: runningDollars(timeline.micro_usd),
    costs: timeline.micro_usd.map(micro => (micro == null ? null : micro / 1e6)),
    replayed,
    markedCalls: [...missedCalls, ...timeline.compactions, ...callsOf(replayed?.shortenings ?? [])],
    missedCalls: [...missedCalls].sort((a, b) => a - b),
    ownMissAt: call => missesAt(timeline.misses)(call)[0],
    subagentMissesAt: missesAt(timeline.subagent_misses),
    gapBefore: call => timeline.gaps.find(gap => gap.call === call),
    arrivalsAt: call =>
      timeline.contents?.arrivals[call - 1].map(([label, size]) => [timeline.contents.labels[label], size]) ?? [],
    modelAt: call => Object.entries(timeline.models).findLast(([from]) => from <= call)[1],
    lens: new Lens(context.length, chosenCall),
  }
}

function describeCall(thread, call) {
  const miss = thread.ownMissAt(call)
  const facts = [`Call ${call}`, tokenCount(thread.context[call - 1]), smallMoney(thread.costs[call - 1])]
  return present([facts, miss && `miss: ${miss.label}`]).join(', ')
}
